        .ORIG x3000
LENGTH  ST R2, SAVED
        AND R0, R0, #0
NEXT    ADD R2, R1, R0
        LDR R2, R2, #0
        BRz DONE
        ADD R0, R0, #1
        BRnzp NEXT
DONE    LD R2, SAVED
        RET
SAVED   .BLKW 1
        .END
