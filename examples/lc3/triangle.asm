; Adds the numbers from 1 to N, by recursion.
        .ORIG x3000
MAIN    LD R6, STACK
        LEA R0, TITLE
        PUTS
        LD R1, N
        JSR SUM
        ST R0, TOTAL
        LD R1, ZERO
        ADD R0, R0, R1
        OUT
        HALT

; R0 = 1 + 2 + ... + R1
SUM     ADD R6, R6, #-1
        STR R7, R6, #0  ; save
        AND R0, R0, #0
        ADD R1, R1, #-1
        BRn DONE
        JSR SUM
        ADD R0, R0, R1
        ADD R0, R0, #1
DONE    ADD R1, R1, #1
        LDR R7, R6, #0  ; restore
        ADD R6, R6, #1
        RET

N       .FILL #3
TOTAL   .BLKW 1
STACK   .FILL xFE00
ZERO    .FILL x30
TITLE   .STRINGZ "1 + 2 + 3 = "
        .END
