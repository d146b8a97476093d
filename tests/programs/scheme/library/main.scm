;; One library from a file and one from here, each with names of its own.
(define-library (report)
  (export report)
  (import (scheme base) (scheme write) (only (geometry shapes) area))
  (begin (define (report shape) (write shape) (write (area shape)) (newline))))

(import (rename (scheme base) (car first)) (scheme write) (prefix (geometry shapes) s:) (report))

(define made 'mine)
(report (s:square 3))
(write (list (s:with-area (area (s:square 2)) area) (s:count-squares) made (first '(1)) (square 5)))
(newline)
