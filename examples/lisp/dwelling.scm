;; Backtracking from a macro and re-entrant continuations: who lives on which floor?
(import (scheme base) (scheme write))

(define backtrack (lambda () (error "there is no solution")))

(define-syntax amb
  (syntax-rules ()
    ((_ choice ...)
     (let ((outer backtrack))
       (call/cc
        (lambda (return)
          (call/cc (lambda (next) (set! backtrack (lambda () (next #f))) (return choice)))
          ...
          (outer)))))))

(define (require holds?) (unless holds? (backtrack)))

(define (floor-apart-from . taken)
  (let ((floor (amb 1 2 3 4)))
    (require (not (memv floor taken)))
    floor))

(let* ((ada (floor-apart-from))
       (grace (floor-apart-from ada))
       (john (floor-apart-from ada grace))
       (steve (floor-apart-from ada grace john)))
  (require (> ada john))
  (require (= (abs (- grace steve)) 3))
  (require (not (= steve 4)))
  (write `((ada ,ada) (grace ,grace) (john ,john) (steve ,steve)))
  (newline))
