; Adds up an array that ends with a zero. Like most LC-2 exercises it prints nothing
; and has no HALT: the result, 16, is left in RESULT.
        .ORIG x3000
        LEA R0, ARRAY
        AND R2, R2, #0
NEXT    LDR R1, R0, #0
        BRz DONE
        ADD R2, R1, R2
        ADD R0, R0, #1
        BRnzp NEXT
DONE    ST R2, RESULT
STAY    BRnzp STAY
ARRAY   .FILL 15
        .FILL -27
        .FILL 13
        .FILL 15
        .FILL 0
RESULT  .BLKW 1
        .END
