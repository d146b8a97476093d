; Repeats a line in capitals, key by key.
        .ORIG x3000
NEXT    GETC
        LD R1, MINUS_A
        ADD R1, R0, R1
        BRn PRINT
        LD R1, MINUS_Z
        ADD R1, R0, R1
        BRp PRINT
        ADD R0, R0, #-16
        ADD R0, R0, #-16
PRINT   OUT
        ADD R0, R0, #-10
        BRnp NEXT
        HALT
MINUS_A .FILL #-97
MINUS_Z .FILL #-122
        .END
