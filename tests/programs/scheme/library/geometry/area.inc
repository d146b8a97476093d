(define (area shape) (* (side shape) (side shape)))
