;;; Python's `math` module, which the article's dialect has whole.

(define lisp:e 2.718281828459045)
(define lisp:pi 3.141592653589793)
(define lisp:tau 6.283185307179586)

(define (%math name x y) (%python name (%real name (%as-number x)) (%real name (%as-number y))))

(define-inline (lisp:acos x) (%math 'acos x 0))
(define-inline (lisp:acosh x) (%math 'acosh x 0))
(define-inline (lisp:asin x) (%math 'asin x 0))
(define-inline (lisp:asinh x) (%math 'asinh x 0))
(define-inline (lisp:atanh x) (%math 'atanh x 0))
(define-inline (lisp:cbrt x) (%math 'cbrt x 0))
(define-inline (lisp:cos x) (%math 'cos x 0))
(define-inline (lisp:cosh x) (%math 'cosh x 0))
(define-inline (lisp:erf x) (%math 'erf x 0))
(define-inline (lisp:erfc x) (%math 'erfc x 0))
(define-inline (lisp:exp x) (%math 'exp x 0))
(define-inline (lisp:exp2 x) (%math 'exp2 x 0))
(define-inline (lisp:expm1 x) (%math 'expm1 x 0))
(define-inline (lisp:gamma x) (%math 'gamma x 0))
(define-inline (lisp:lgamma x) (%math 'lgamma x 0))
(define-inline (lisp:log10 x) (%math 'log10 x 0))
(define-inline (lisp:log1p x) (%math 'log1p x 0))
(define-inline (lisp:log2 x) (%math 'log2 x 0))
(define-inline (lisp:sin x) (%math 'sin x 0))
(define-inline (lisp:sinh x) (%math 'sinh x 0))
(define-inline (lisp:tan x) (%math 'tan x 0))
(define-inline (lisp:tanh x) (%math 'tanh x 0))
(define-inline (lisp:ulp x) (%math 'ulp x 0))
(define-inline (lisp:atan2 x y) (%math 'atan2 x y))
(define-inline (lisp:copysign x y) (%math 'copysign x y))
(define-inline (lisp:fmod x y) (%math 'fmod x y))
(define-inline (lisp:nextafter x y) (%math 'nextafter x y))
(define-inline (lisp:pow x y) (%math 'pow x y))
(define-inline (lisp:remainder x y) (%math 'remainder x y))

(define-inline (lisp:sqrt x) (if (and (%is:float x) (%float:le 0.0 x)) (%float:sqrt x) (%math 'sqrt x 0)))
(define-inline lisp:atan (case-lambda ((x) (%math 'atan x 0)) ((y x) (lisp:atan2 y x))))
(define-inline lisp:log (case-lambda ((x) (%math 'log x 0)) ((x base) (lisp:/ (lisp:log x) (lisp:log base)))))
(define (lisp:ldexp x exponent) (%math 'ldexp x (max -99999 (min 99999 (%whole 'ldexp exponent)))))

(define-inline (lisp:fabs x) (%float:abs (%python-float 'fabs x)))
(define-inline (lisp:degrees x) (%float:mul (%python-float 'degrees x) (%float:div 180.0 lisp:pi)))
(define-inline (lisp:radians x) (%float:mul (%python-float 'radians x) (%float:div lisp:pi 180.0)))
(define (lisp:isfinite x) (finite? (%python-float 'isfinite x)))
(define (lisp:isinf x) (infinite? (%python-float 'isinf x)))
(define (lisp:isnan x) (nan? (%python-float 'isnan x)))

(define (lisp:isclose a b)
  (let ((a (%python-float 'isclose a)) (b (%python-float 'isclose b)))
    (or (= a b) (and (finite? a) (finite? b) (<= (abs (- b a)) (* 1e-9 (max (abs a) (abs b))))))))

(define-inline (lisp:floor x) (exact (floor (%as-number x))))
(define-inline (lisp:ceil x) (exact (ceiling (%as-number x))))
(define-inline (lisp:trunc x) (exact (truncate (%as-number x))))

(define (lisp:modf x)
  (let* ((x (%python-float 'modf x)) (whole (truncate x)))
    (list (lisp:copysign (if (infinite? x) 0.0 (- x whole)) x) whole)))

(define (lisp:frexp x)
  (define (bits n) (%integer-operation 'integer-length n 0))
  (let ((x (%python-float 'frexp x)))
    (if (or (zero? x) (not (finite? x)))
        (list x 0)
        (let* ((fraction (exact (abs x))) (exponent (+ 1 (- (bits (numerator fraction)) (bits (denominator fraction))))))
          (list (lisp:ldexp x (- exponent)) exponent)))))

;;; Sums. These are made exactly and rounded once.

(define (%floats who items) (map (lambda (x) (%python-float who x)) (%list who items)))

(define (lisp:fsum items)
  (let* ((floats (%floats 'fsum items)) (unusual (remove finite? floats)))
    (cond ((null? unusual) (%large-float 'fsum (%apply + (map exact floats))))
          ((and (memv +inf.0 unusual) (memv -inf.0 unusual)) (%fail 'fsum "-inf + inf has no value" (%the:unset)))
          (else (%apply + unusual)))))

(define (lisp:hypot . coordinates)
  (let ((floats (%floats 'hypot coordinates)))
    (cond ((pair? (filter infinite? floats)) +inf.0)
          ((pair? (filter nan? floats)) +nan.0)
          (else (%compute %is:float 'sqrt (%apply + (map (lambda (x) (square (exact x))) floats)) 0)))))

(define (lisp:dist one other)
  (let ((one (%floats 'dist one)) (other (%floats 'dist other)))
    (unless (= (length one) (length other)) (%fail 'dist "the points have different dimensions" (%the:unset)))
    (%apply lisp:hypot (map - one other))))

(define (lisp:prod items) (%accumulate lisp:* 1 (%list 'prod (%items items))))

;;; Integers

(define-inline (%whole who n) (%exact-integer who (%as-number n)))

(define (%natural who n)
  (let ((n (%whole who n))) (if (negative? n) (%count who n) n)))

(define (lisp:gcd . integers) (%accumulate gcd 0 (map %as-number integers)))
(define (lisp:lcm . integers) (%accumulate lcm 1 (map %as-number integers)))
(define (lisp:isqrt n) (%integer-operation 'exact-integer-sqrt (%natural 'isqrt n) 0))

;; The product of `count` integers from `high` down. Halving keeps the factors alike in size, which is much faster.
(define (%falling-product high count)
  (cond ((> count 100000000) (%fail #f "the product has too many factors:" count))
        ((< count 2) (if (= count 0) 1 high))
        (else (let ((half (quotient count 2)))
                (* (%falling-product high half) (%falling-product (- high half) (- count half)))))))

(define (lisp:factorial n) (let ((n (%natural 'factorial n))) (%falling-product n n)))

(define lisp:perm
  (case-lambda
    ((n) (lisp:factorial n))
    ((n k) (if (%is:unit k)
               (lisp:factorial n)
               (let ((n (%natural 'perm n)) (k (%natural 'perm k))) (if (> k n) 0 (%falling-product n k)))))))

(define (lisp:comb n k)
  (let* ((n (%natural 'comb n)) (k (%natural 'comb k)) (fewer (min k (- n k))))
    (if (> k n) 0 (quotient (%falling-product n fewer) (%falling-product fewer fewer)))))
