        .ORIG x3000
LENGTH
        AND R0, R0, #0
NEXT    ADD R2, R1, R0
        LDR R2, R2, #0
        BRz DONE
        ADD R0, R0, #1
        BRnzp NEXT
DONE
        RET
        .END
