;;; Powers, transcendental functions and complex numbers.

(define-inline (real-part z) (if (%non-real? z) (%part 'real-part z) (%number 'real-part z)))
(define-inline (imag-part z) (if (%non-real? (%number 'imag-part z)) (%part 'imag-part z) 0))
(define-inline (%part name z) (if (%is:complex z) (%compute %exact-real? name z 0) (%compute %is:float name z 0)))

(define (make-rectangular x y)
  (if (and (%exact-real? x) (%exact-real? y))
      (%compute %exact? 'make-rectangular x y)
      (%compute %inexact? 'make-rectangular (%real 'make-rectangular x) (%real 'make-rectangular y))))

(define (make-polar length angle) (%compute number? 'make-polar (%real 'make-polar length) (%real 'make-polar angle)))

(define-inline (%inexact-complex x y) (%compute %is:float_complex 'make-rectangular (%float-of x) (%float-of y)))

(define (magnitude z)
  (cond ((real? (%number 'magnitude z)) (abs z))
        ((exact? z) (%exact-root (+ (square (real-part z)) (square (imag-part z)))))
        (else (%rust:lisp_hypot (%float-of (real-part z)) (%float-of (imag-part z))))))

(define (angle z) (atan (imag-part (%number 'angle z)) (real-part z)))

;;; Roots and powers

(define-inline (sqrt z)
  (cond ((and (%is:float z) (not (%float:lt z 0.0))) (%float:sqrt z))
        ((%is:float+complex+float_complex z) (%complex-root z))
        (else (%root-of-exact (%number 'sqrt z)))))

(define (%root-of-exact x) (if (negative? x) (make-rectangular 0 (%exact-root (- x))) (%exact-root x)))

;; The root of a fraction that is not negative, which is exact if it can be.
(define (%exact-root x)
  (define (whole-root n)
    (let ((root (%integer-operation 'exact-integer-sqrt n 0))) (and (= (* root root) n) root)))
  (if (and (%is:int x) (%fits-float? x))
      (let* ((root (%float:sqrt (%int->float x))) (whole (%float->int root)))
        (if (%int:eq (%int:mul whole whole) x) whole root))
      (let ((above (whole-root (numerator x))) (below (whole-root (denominator x))))
        (if (and above below) (/ above below) (%compute %is:float 'sqrt x 0)))))

;; The root whose real part is positive or, if that is zero, whose imaginary part is not negative.
(define-cold (%complex-root z)
  (let* ((x (%float-of (real-part z)))
         (y (%float-of (imag-part z)))
         (large (%float:sqrt (%float:add (%float:div (%rust:lisp_hypot x y) 2.0) (%float:div (%float:abs x) 2.0))))
         (small (if (%float:eq large 0.0) 0.0 (%float:div (%float:abs y) (%float:mul large 2.0))))
         (sign (if (%float:lt y 0.0) -1.0 1.0)))
    (if (%float:lt x 0.0)
        (%inexact-complex small (%float:mul sign large))
        (%inexact-complex large (%float:mul sign small)))))

(define (expt base power)
  (%number 'expt base)
  (cond ((not (exact-integer? (%number 'expt power))) (%inexact-power base power))
        ((%is:float base) (%rust:lisp_pow base (%float-of power)))
        ((negative? power) (/ (expt base (- power))))
        ((and (%is:big_int power) (memv base '(-1 0 1))) (if (even? power) (* base base) base))
        ((and (%exact-real? base) (> power 64)) (%exact-operation 'expt base power))
        (else (let loop ((base base) (power power) (result 1))
                (let ((result (if (odd? power) (* result base) result)))
                  (if (< power 2) result (loop (* base base) (quotient power 2) result)))))))

(define (%inexact-power base power)
  (cond ((and (real? base) (real? power) (or (not (negative? base)) (%is-whole-or-infinite? power)))
         (if (and (%is:big_int+ratio base) (positive? base) (not (< 1e-300 base 1e300)))
             (%rust:lisp_exp (%float:mul (%float-of power) (%real-log base)))
             (%rust:lisp_pow (%float-of base) (%float-of power))))
        ((zero? base) (if (zero? power) 1.0 0.0))
        (else (exp (* power (log base))))))

(define-inline (%is-whole-or-infinite? x) (or (integer? x) (not (finite? x))))

;;; Exponentials and angles. A complex argument takes the formula that R7RS gives.

(define-syntax %transcendental
  (syntax-rules ()
    ((_ name z primitive formula) (if (%non-real? z) formula (primitive (%float-of (%number 'name z)))))))

(define (exp z) (%transcendental exp z %rust:lisp_exp (%complex-exp z)))
(define (sin z) (%transcendental sin z %rust:lisp_sin (/ (- (%turn z) (%turn (- z))) +2i)))
(define (cos z) (%transcendental cos z %rust:lisp_cos (/ (+ (%turn z) (%turn (- z))) 2)))
(define (tan z) (%transcendental tan z %rust:lisp_tan (/ (sin z) (cos z))))

(define (%complex-exp z) (%compute %inexact? 'make-polar (%rust:lisp_exp (%float-of (real-part z))) (imag-part z)))
(define (%turn z) (%complex-exp (* +i z)))

(define log
  (case-lambda
    ((z) (if (and (real? (%number 'log z)) (not (negative? z))) (%real-log z) (%complex-log z)))
    ((z base) (/ (log z) (log base)))))

;; An exact number may be past the range of doubles although its logarithm is not.
(define (%real-log x)
  (cond ((%is:int+float x) (%rust:lisp_log (%float-of x)))
        ((or (%is:big_int x) (not (< 1e-300 x 1e300)))
         (%float:sub (%python 'log (numerator x) 0) (%python 'log (denominator x) 0)))
        (else (%rust:lisp_log (%float-of x)))))

(define-inline (%python name x y) (%succeeded #f name (%rust:lisp_python_math name x y)))

(define-cold (%complex-log z) (%inexact-complex (%real-log (magnitude z)) (angle z)))

(define-inline (%is-sine? z) (and (real? z) (not (> (abs z) 1))))

(define (asin z)
  (if (%is-sine? (%number 'asin z))
      (%rust:lisp_asin (%float-of z))
      (* -i (log (+ (* +i z) (sqrt (- 1 (* z z))))))))

(define (acos z)
  (if (%is-sine? (%number 'acos z)) (%rust:lisp_acos (%float-of z)) (- 1.5707963267948966 (asin z))))

(define atan
  (case-lambda
    ((z) (%transcendental atan z %rust:lisp_atan (/ (- (log (+ 1 (* +i z))) (log (- 1 (* +i z)))) +2i)))
    ((y x)
     (if (and (eq? y 0) (%exact-real? x) (not (negative? x)))
         0
         (%rust:lisp_atan2 (%float-of (%real 'atan y)) (%float-of (%real 'atan x)))))))
