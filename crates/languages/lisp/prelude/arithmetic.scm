;;; The kinds of numbers, and arithmetic.
;;;
;;; Small integers and doubles are handled in line. The rest goes to procedures that keep exact and inexact results
;;; apart, and narrow what the runtime gives back, so that the optimizer learns which kinds a program can meet.

(define-inline (number? object) (%is:int+big_int+ratio+float+complex+float_complex object))
(define complex? number?)
(define-inline (real? object) (%is:int+big_int+ratio+float object))
(define-inline (%non-real? object) (%is:complex+float_complex object))
(define-inline (exact-integer? object) (%is:int+big_int object))
(define-inline (%exact-real? object) (%is:int+big_int+ratio object))
(define-inline (rational? object) (or (%exact-real? object) (and (%is:float object) (%finite? object))))

(define-inline (integer? object)
  (or (exact-integer? object) (and (%is:float object) (%finite? object) (%float:eq object (%float:floor object)))))

(define-inline (%finite? float) (%float:lt (%float:abs float) +inf.0))

(define-inline (%inexact? object) (%is:float+float_complex object))
(define-inline (%exact? object) (%is:int+big_int+ratio+complex object))
(define-inline (exact? z) (%exact? (%number 'exact? z)))
(define-inline (inexact? z) (%inexact? (%number 'inexact? z)))

(define-syntax %any-float-part?
  (syntax-rules ()
    ((_ who z (x) test)
     (let ((holds? (lambda (x) (and (%is:float x) test))))
       (or (holds? (real-part (%number who z))) (holds? (imag-part z)))))))

(define (finite? z) (not (%any-float-part? 'finite? z (x) (not (%finite? x)))))
(define (infinite? z) (%any-float-part? 'infinite? z (x) (%float:eq (%float:abs x) +inf.0)))
(define (nan? z) (%any-float-part? 'nan? z (x) (not (%float:eq x x))))

;;; Calls of the runtime

(define-syntax %compute
  (syntax-rules ()
    ((_ is? operation a b)
     (let ((result (%rust:lisp_arithmetic operation a b)))
       (if (is? result) result (%primitive-failed #f operation))))))

(define-cold (%integer-operation operation a b) (%compute exact-integer? operation a b))

(define-cold (%exact-operation operation a b)
  (if (and (exact-integer? a) (exact-integer? b))
      (%compute exact-integer? operation a b)
      (%compute %exact-real? operation a b)))

;; For all but two exact real numbers.
(define-cold (%general-operation operation a b)
  (let ((a (%number operation a)) (b (%number operation b)))
    (cond ((or (%is:float_complex a) (%is:float_complex b)) (%compute %inexact? operation a b))
          ((or (%is:complex a) (%is:complex b))
           (if (or (%is:float a) (%is:float b)) (%compute %inexact? operation a b) (%compute %exact? operation a b)))
          ((or (%is:float a) (%is:float b)) (%compute %is:float operation a b))
          (else (%unreachable)))))

;;; Exactness

(define-inline (%float-of x)
  (cond ((%is:float x) x) ((%is:int x) (%int->float x)) (else (%cold) (%rust:lisp_to_float x))))

(define-inline (inexact z)
  (if (%non-real? z) (%compute %is:float_complex 'inexact z 0) (%float-of (%number 'inexact z))))

(define-inline (exact z)
  (cond ((%exact-real? z) z)
        ((and (%is:float z) (%float:lt (%float:abs z) 1e18) (%float:eq z (%float:floor z))) (%float->int z))
        (else (%to-exact z))))

(define-cold (%to-exact z)
  (if (%non-real? z) (%compute %exact? 'exact z 0) (%compute %exact-real? 'exact (%number 'exact z) 0)))

(define exact->inexact inexact)
(define inexact->exact exact)

;;; Sums, differences and products

;; `general` is the procedure for all but two exact real numbers.
(define-syntax %arithmetic
  (syntax-rules ()
    ((_ name a b int-operation overflows? float-operation general)
     (cond ((and (%is:int a) (%is:int b))
            (if (overflows? a b) (%exact-operation 'name a b) (int-operation a b)))
           ((and (%is:float a) (%is:int+float b))
            (if (%is:float b) (float-operation a b) (float-operation a (%promoted b))))
           ((and (%is:float b) (%is:int a)) (float-operation (%promoted a) b))
           ((and (%exact-real? a) (%exact-real? b)) (%exact-operation 'name a b))
           (else (general 'name a b))))))

;; An integer seldom meets a double, unless it is written out.
(define-inline (%promoted integer)
  (unless (%constant? integer) (%cold))
  (%int->float integer))

(define-folding +
  (%operation + (a b) (%arithmetic + a b %int:add %int:add_overflows %float:add %general-operation)
    (() 0)
    ((z) (%number '+ z))))

(define-folding -
  (%operation - (a b) (%arithmetic - a b %int:sub %int:sub_overflows %float:sub %general-operation)
    ((z) (if (%is:float z) (%float:neg z) (- 0 z)))))

(define-folding *
  (%operation * (a b) (%arithmetic * a b %int:mul %int:mul_overflows %float:mul %general-operation)
    (() 1)
    ((z) (%number '* z))))

(define-folding /
  (%operation / (a b)
    (cond ((and (%is:float b) (%is:int+float a)) (%float:div (%float-of a) b))
          ((and (%is:float a) (%is:int b) (not (%int:eq b 0))) (%float:div a (%int->float b)))
          ((and (%exact-real? a) (%exact-real? b)) (%divide-exactly a b))
          (else (%general-operation '/ a b)))
    ((z) (/ 1 z))))

(define (%divide-exactly a b)
  (if (and (%is:int a) (%is:int b) (%int:lt 0 b) (%int:eq (%int:rem a b) 0))
      (%int:div a b)
      (%compute %exact-real? '/ a b)))

(define-inline (square z) (* z z))
(define-inline (abs x) (cond ((%is:float x) (%float:abs x)) ((negative? (%real 'abs x)) (- 0 x)) (else x)))

;;; Order

;; `otherwise` gives a double that compares with zero as `a` does with `b`.
(define-syntax %ordered
  (syntax-rules ()
    ((_ name a b int-test float-test otherwise)
     (cond ((and (%is:int a) (%is:int b)) (int-test a b))
           ((and (%is:float a) (%fits-float? b)) (float-test a (if (%is:float b) b (%promoted b))))
           ((and (%is:float b) (%is:int a) (%fits-float? a)) (float-test (%promoted a) b))
           (else (float-test (otherwise 'name a b) 0.0))))))

(define-inline (%fits-float? x)
  (or (%is:float x) (and (%is:int x) (%int:below (%int:add x 9007199254740992) 18014398509481984))))

(define-cold (%compare who a b) (%rust:lisp_compare (%real who a) (%real who b)))

(define-cold (%compare-complex who a b)
  (if (or (%non-real? a) (%non-real? b))
      (if (and (%rust:lisp_equal (%number who a) (%number who b) #t) (not (nan? a))) 0.0 1.0)
      (%rust:lisp_compare (%number who a) (%number who b))))

(define-inline = (%comparison = (a b) (%ordered = a b %int:eq %float:eq %compare-complex)))
(define-inline < (%comparison < (a b) (%ordered < a b %int:lt %float:lt %compare)))
(define-inline > (%comparison > (a b) (%ordered > b a %int:lt %float:lt %compare)))
(define-inline <= (%comparison <= (a b) (%ordered <= a b %int:le %float:le %compare)))
(define-inline >= (%comparison >= (a b) (%ordered >= b a %int:le %float:le %compare)))

(define-inline (zero? z) (%ordered zero? z 0 %int:eq %float:eq %compare-complex))
(define-inline (positive? x) (%ordered positive? 0 x %int:lt %float:lt %compare))
(define-inline (negative? x) (%ordered negative? x 0 %int:lt %float:lt %compare))

(define-syntax %extreme
  (syntax-rules ()
    ((_ name a b low high)
     (cond ((and (%is:int a) (%is:int b)) (if (%int:lt low high) b a))
           ((and (%exact-real? a) (%exact-real? b)) (if (%float:lt (%compare 'name low high) 0.0) b a))
           (else (let ((a (%float-of (%real 'name a))) (b (%float-of (%real 'name b))))
                   (if (or (%float:lt low high) (not (%float:eq b b))) b a)))))))

(define-folding max (%operation max (a b) (%extreme max a b a b) ((x) (%real 'max x))))
(define-folding min (%operation min (a b) (%extreme min a b b a) ((x) (%real 'min x))))

;;; Integer division

;; `small?` tests for the kind that the result has when the divisor is a small integer.
(define-syntax %division
  (syntax-rules ()
    ((_ name a b small? in-line)
     (cond ((and (%is:int b) (%is:int a) (%int:lt 0 b)) in-line)
           ((not (and (exact-integer? a) (exact-integer? b))) (%inexact-integer-operation 'name a b))
           (else (let ((result (%integer-operation 'name a b)))
                   (if (and (%is:int b) (not (small? result))) (%unreachable) result)))))))

(define-cold (%inexact-integer-operation operation a b)
  (%integer operation a)
  (%integer operation b)
  (if (or (%is:float a) (%is:float b))
      (%float-of (%integer-operation operation (%compute exact-integer? 'exact a 0) (%compute exact-integer? 'exact b 0)))
      (%unreachable)))

(define-inline (quotient a b) (%division quotient a b exact-integer? (%int:div a b)))
(define-inline (remainder a b) (%division remainder a b %is:int (%int:rem a b)))

;; A negative remainder shifted down is all ones, which makes the correction without a branch.
(define-inline (modulo a b)
  (%division modulo a b %is:int (let ((rest (%int:rem a b))) (%int:add rest (%int:and b (%int:shr rest 60))))))

(define-inline (floor-quotient a b)
  (%division floor-quotient a b exact-integer? (%int:add (%int:div a b) (%int:shr (%int:rem a b) 60))))

(define truncate-quotient quotient)
(define truncate-remainder remainder)
(define floor-remainder modulo)
(define (truncate/ a b) (values (quotient a b) (remainder a b)))
(define (floor/ a b) (values (floor-quotient a b) (modulo a b)))

(define-inline (even? n) (if (%is:int n) (%int:eq (%int:and n 1) 0) (%is-even? 'even? n)))
(define-inline (odd? n) (if (%is:int n) (%int:eq (%int:and n 1) 1) (not (%is-even? 'odd? n))))
(define-cold (%is-even? who n) (zero? (remainder (%integer who n) 2)))

(define gcd
  (%operation gcd (a b)
    (cond ((and (%count? a) (%count? b))
           (do ((a a b) (b b (%int:rem a b))) ((%int:eq b 0) a)))
          ((and (exact-integer? a) (exact-integer? b)) (%integer-operation 'gcd a b))
          (else (%inexact-integer-operation 'gcd a b)))
    (() 0)
    ((n) (gcd n 0))))

(define lcm
  (%operation lcm (a b)
    (if (zero? (* (%integer 'lcm a) (%integer 'lcm b))) (abs (* a b)) (abs (* a (quotient b (gcd a b)))))
    (() 1)
    ((n) (lcm n 1))))

(define (exact-integer-sqrt n)
  (when (negative? (%exact-integer 'exact-integer-sqrt n)) (%count 'exact-integer-sqrt n))
  (let ((root (%integer-operation 'exact-integer-sqrt n 0)))
    (values root (- n (* root root)))))

;;; Rounding and fractions

(define-syntax %rounded
  (syntax-rules ()
    ((_ name x float-operation)
     (cond ((%is:float x) (float-operation x))
           ((%is:ratio x) (%integer-operation 'name x 0))
           (else (%real 'name x))))))

(define-inline (floor x) (%rounded floor x %float:floor))
(define-inline (ceiling x) (%rounded ceiling x %float:ceil))
(define-inline (truncate x) (%rounded truncate x %float:trunc))
(define-inline (round x) (%rounded round x %float:round))

(define-inline (%part-of-fraction part x)
  (let ((integer (%integer-operation part (%real part x) 0)))
    (if (%is:float x) (%float-of integer) integer)))

(define (numerator x) (%part-of-fraction 'numerator x))
(define (denominator x) (%part-of-fraction 'denominator x))

(define (rationalize x tolerance)
  ;; The simplest fraction between two positive ones shares the start of their continued fractions.
  (define (simplest low high)
    (let ((whole (floor low)))
      (cond ((= whole low) whole)
            ((< whole (floor high)) (+ whole 1))
            (else (+ whole (/ (simplest (/ (- high whole)) (/ (- low whole)))))))))
  (let ((low (- (%real 'rationalize x) (abs tolerance))) (high (+ x (abs tolerance))))
    (cond ((not (and (finite? low) (finite? high))) (if (finite? tolerance) x (* (- x x) (if (nan? low) low 1.0))))
          ((inexact? low) (inexact (rationalize (exact x) (exact tolerance))))
          ((positive? low) (simplest low high))
          ((negative? high) (- (simplest (- high) (- low))))
          (else 0))))

;;; Text

(define-inline (%radix who radix)
  (if (and (%is:int radix) (%int:le 2 radix) (%int:le radix 36)) radix (%fail who "expected a radix from 2 to 36, got" radix)))

(define-inline number->string
  (case-lambda
    ((z) (number->string z 10))
    ((z radix) (%rust:lisp_number_to_string (%number 'number->string z) (%radix 'number->string radix)))))

(define-inline string->number
  (case-lambda
    ((string) (string->number string 10))
    ((string radix)
     (let ((z (%rust:lisp_string_to_number (%string 'string->number string) (%radix 'string->number radix))))
       (and (number? z) z)))))
