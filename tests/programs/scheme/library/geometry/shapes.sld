(define-library (geometry shapes)
  (export (rename make-square square) area count-squares with-area)
  (import (except (scheme base) square) (scheme write))
  (include "area.inc")
  (begin
    (display "loaded once\n")
    (define made 0)
    (define-record-type <square> (new-square side) square? (side side))
    (define (make-square side) (set! made (+ made 1)) (new-square side))
    (define (count-squares) made)
    (define-syntax with-area
      (syntax-rules () ((_ (name shape) body) (let ((name (area shape))) body))))))
