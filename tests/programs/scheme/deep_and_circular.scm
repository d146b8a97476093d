;; Printing, reading and comparing end, whatever the shape of the data.
(define (show . items) (write items) (newline))
(define (nest n) (do ((i 0 (+ i 1)) (x '() (list x))) ((= i n) x)))
(define (ring . items) (set-cdr! (last-pair items) items) items)
(define (text x) (call-with-output-string (lambda (port) (write x port))))
(show (equal? (read (open-input-string (text (nest 20000)))) (nest 20000)) (equal? (nest 20000) (nest 20001)))
(show (equal? (ring 1 2) (ring 1 2 1 2)) (equal? (ring 1 2) (ring 1 2 1)) (list? (ring 1)) (ring 1 2))
(let ((v (vector 1 2))) (vector-set! v 1 v) (display v) (newline))
(show '#0=(a #1=#(b #1#) . #0#) (read (open-input-string "#5=(x . #5#)")))
