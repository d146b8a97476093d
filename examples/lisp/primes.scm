;; A program without imports sees every standard name, and those that SICP assumes.
(define (integers-from n) (cons-stream n (integers-from (+ n 1))))

(define (without-multiples p stream)
  (if (= (remainder (stream-car stream) p) 0)
      (without-multiples p (stream-cdr stream))
      (cons-stream (stream-car stream) (without-multiples p (stream-cdr stream)))))

(define (sieve stream)
  (cons-stream (stream-car stream) (sieve (without-multiples (stream-car stream) (stream-cdr stream)))))

(define (take stream n)
  (if (= n 0) nil (cons (stream-car stream) (take (stream-cdr stream) (- n 1)))))

(define primes (take (sieve (integers-from 2)) 15))
(display primes)
(newline)
(display (apply + (map / primes)))
(newline)
