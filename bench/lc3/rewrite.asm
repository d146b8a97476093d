; Scrambles a table with code that rewrites itself: each step of the inner loop builds
; the load and the store that it then executes. Prints the last value in binary.
        .ORIG x3000
        AND R1, R1, #0
        LEA R5, TABLE
OUTER   LD R4, TURNS
TURN    LD R3, LAST
STEP    LD R0, LOAD0
        ADD R0, R0, R3
        ST R0, FETCH
        LD R0, STORE0
        ADD R0, R0, R3
        ST R0, PUT
FETCH   LDR R2, R5, #0
        ADD R1, R1, R2
        BRzp PLAIN
        ADD R1, R1, R4
PLAIN   ADD R1, R1, #7
PUT     STR R1, R5, #0
        ADD R3, R3, #-1
        BRzp STEP
        ADD R4, R4, #-1
        BRp TURN
        LD R0, ROUNDS
        ADD R0, R0, #-1
        ST R0, ROUNDS
        BRp OUTER

        LD R3, BITS
BIT     LD R0, ZERO
        ADD R1, R1, #0
        BRzp PRINT
        ADD R0, R0, #1
PRINT   OUT
        ADD R1, R1, R1
        ADD R3, R3, #-1
        BRp BIT
        ADD R0, R3, #10
        OUT
        HALT
LOAD0   LDR R2, R5, #0
STORE0  STR R1, R5, #0
LAST    .FILL #31
TURNS   .FILL #10000
ROUNDS  .FILL #100
BITS    .FILL #16
ZERO    .FILL x30
TABLE   .BLKW 32
        .END
