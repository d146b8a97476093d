;; Every check in the standard library raises an error that a program can handle.
(define-syntax outcome
  (syntax-rules ()
    ((_ form) (guard (e ((error-object? e) (cons (error-object-message e) (error-object-irritants e)))) form))))
(define-syntax show-each (syntax-rules () ((_ form ...) (begin (begin (write (outcome form)) (newline)) ...))))
(define-record-type point (make-point x) point? (x point-x))
(define (make-type) (define-record-type thing (make) is?) (cons make is?))
(define (call procedure . arguments) (apply procedure arguments))
(show-each
 (car 5) (cadr '(1)) (+ 1 'a) (< 1 +i) (/ 1 0) (modulo 1 0) (exact +inf.0) (expt 7 (expt 10 12))
 (vector-ref (vector 1) 1) (string-ref "a" 0.0) (substring "abc" 2 1) (make-vector -1) (list-tail '(1) 2)
 (length '(1 . 2)) (map car 7) (integer->char #xd800) (bytevector 256) (utf8->string #u8(255))
 (point-x 'p) ((cdr (make-type)) ((car (make-type)))) (call car) (call 5) (let-values (((a b) 1)) a)
 (read (open-input-string "(1")) (read-char (current-output-port)) (parameterize ((5 1)) 1)
 (with-exception-handler values (lambda () (raise 'oops))))
