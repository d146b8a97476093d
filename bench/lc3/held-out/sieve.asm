; Counts the primes below 30,000 with the sieve of Eratosthenes, 1,500 times over,
; and prints the count in decimal.
        .ORIG x3000
ROUND   LD R1, FLAGS
        LD R2, SIZE
        AND R0, R0, #0
CLEAR   STR R0, R1, #0
        ADD R1, R1, #1
        ADD R2, R2, #-1
        BRp CLEAR
        ST R0, PRIMES
        LD R5, FLAGS
        LD R6, SIZE
        NOT R6, R6
        ADD R6, R6, #1          ; -size
        ADD R1, R0, #2          ; the candidate
TRY     ADD R2, R5, R1
        LDR R0, R2, #0
        BRnp ADVANCE
        LD R0, PRIMES
        ADD R0, R0, #1
        ST R0, PRIMES
        ADD R3, R1, R6          ; the multiple, less the size
STRIKE  ADD R2, R2, R1
        ADD R3, R3, R1
        BRzp ADVANCE
        STR R1, R2, #0
        BRnzp STRIKE
ADVANCE ADD R1, R1, #1
        ADD R0, R1, R6
        BRn TRY
        LD R0, ROUNDS
        ADD R0, R0, #-1
        ST R0, ROUNDS
        BRp ROUND

        LD R1, PRIMES
        LEA R2, POWERS
DIGIT   LD R0, ZERO
        LDR R3, R2, #0
        BRz DONE
COUNT   ADD R4, R1, R3
        BRn PRINT
        ADD R1, R4, #0
        ADD R0, R0, #1
        BRnzp COUNT
PRINT   OUT
        ADD R2, R2, #1
        BRnzp DIGIT
DONE    ADD R0, R3, #10
        OUT
        HALT
FLAGS   .FILL x4000
SIZE    .FILL #30000
ROUNDS  .FILL #1500
PRIMES  .BLKW 1
ZERO    .FILL x30
POWERS  .FILL #-1000
        .FILL #-100
        .FILL #-10
        .FILL #-1
        .FILL #0
        .END
