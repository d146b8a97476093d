;; The analysis keeps an element type for each place that makes a vector, and for each constant index.
(define (show x) (write x) (newline))
(define point (vector 1.5 2.5))
(define tagged (vector 'tag 7))
(define (second v) (vector-ref v 1))
(show (list (second point) (second tagged)))

;; A store at an index that is not known reaches every constant index.
(do ((i 0 (+ i 1))) ((= i 2)) (vector-set! point i "text"))
(show (second point))

;; So do the procedures of the library.
(define counts (make-vector 3 0))
(vector-fill! counts 0.5)
(vector-copy! tagged 1 (vector #\x))
(show (list (vector-ref counts 2) (second tagged)))
(show (eq? tagged (car (list tagged point))))
(show (map vector-length (list point counts (read (open-input-string "#(1 2 3 4)")))))
