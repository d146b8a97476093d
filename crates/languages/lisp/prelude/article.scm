;;; What the article's dialect has in place of Scheme's bindings, and beside them. A program sees `lisp:car` as `car`.
;;;
;;; The article's interpreter is Python, which shows: truths are numbers, lists join with `+`, and a symbol is a string.

(define-inline (%true? object)
  (cond ((%is:false+true object) object)
        ((%is:int object) (not (%int:eq object 0)))
        ((%is:float object) (not (%float:eq object 0.0)))
        (else (not (or (%is:empty+unit object) (eq? object '||))))))

(define-inline (lisp:not object) (not (%true? object)))
(define-inline (lisp:number? object) (or (number? object) (boolean? object)))
(define-inline (%as-number object) (if (boolean? object) (if object 1 0) object))

(define (lisp:begin first . more) (%car (last-pair (cons first more))))

;;; Lists and symbols as sequences

(define-inline (lisp:car x) (if (pair? x) (%car x) (%symbol-part 'car x)))
(define-inline (lisp:cdr x) (cond ((pair? x) (%cdr x)) ((null? x) x) (else (%symbol-part 'cdr x))))

(define-cold (%symbol-part who x)
  (cond ((and (eq? x '||) (eq? who 'cdr)) x)
        ((or (eq? x '||) (not (symbol? x))) (%fail who "expected a list with an item, got" x))
        ((eq? who 'car) (string->symbol (substring (symbol->string x) 0 1)))
        (else (string->symbol (substring (symbol->string x) 1)))))

(define-inline (%items x) (if (symbol? x) (%letters x) x))
(define-cold (%letters symbol) (map (lambda (char) (string->symbol (string char))) (string->list (symbol->string symbol))))

(define-inline lisp:apply
  (case-lambda
    ((procedure arguments) (apply procedure (%items arguments)))
    ((procedure first . more) (%apply procedure (%spread first more)))))

;;; Arithmetic

(define-syntax %article-arithmetic
  (syntax-rules ()
    ((_ name a b int-operation overflows? float-operation)
     (%arithmetic name a b int-operation overflows? float-operation %mixed-operation))))

(define-folding lisp:+
  (%operation lisp:+ (a b) (%article-arithmetic + a b %int:add %int:add_overflows %float:add) (() 0) ((z) (+ (%as-number z)))))

(define-folding lisp:-
  (%operation lisp:- (a b) (%article-arithmetic - a b %int:sub %int:sub_overflows %float:sub) ((z) (- (%as-number z)))))

(define-folding lisp:*
  (%operation lisp:* (a b) (%article-arithmetic * a b %int:mul %int:mul_overflows %float:mul) (() 1) ((z) (* (%as-number z)))))

(define-cold (%mixed-operation operation a b)
  (cond ((or (boolean? a) (boolean? b))
         (let ((a (%as-number a)) (b (%as-number b)))
           (if (and (%exact-real? a) (%exact-real? b)) (%exact-operation operation a b) (%mixed-operation operation a b))))
        ((and (eq? operation '+) (list? a) (list? b)) (append a b))
        ((and (eq? operation '+) (symbol? a) (symbol? b)) (string->symbol (%rust:lisp_phrase a b "")))
        ((and (eq? operation '*) (%is:int b) (or (symbol? a) (list? a))) (%repeat a b))
        ((and (eq? operation '*) (%is:int a) (or (symbol? b) (list? b))) (%repeat b a))
        ((and (real? a) (real? b)) (%general-operation operation (%python-float operation a) (%python-float operation b)))
        (else (%general-operation operation a b))))

(define (%repeat sequence count)
  (cond ((not (%true? sequence)) sequence)
        ((symbol? sequence) (string->symbol (%rust:lisp_join_strings (make-list (max count 0) (symbol->string sequence)))))
        (else (do ((left count (- left 1)) (result '() (append sequence result))) ((<= left 0) result)))))

;; Python's `float`, which refuses an integer that is past every double.
(define-inline (%python-float who x) (if (%is:int+float x) (%float-of x) (%large-float who (%as-number x))))

(define-cold (%large-float who x)
  (let ((float (%float-of (%real who x))))
    (if (%finite? float) float (%fail who "the number is too large for a double" (%the:unset)))))

(define-folding lisp:/
  (%operation lisp:/ (a b)
    (if (and (%fits-float? a) (%fits-float? b) (not (%float:eq (%float-of b) 0.0)))
        (%float:div (%float-of a) (%float-of b))
        (%true-quotient (%as-number a) (%as-number b)))
    ((z) (lisp:/ 1 z))))

(define-cold (%true-quotient a b)
  (cond ((zero? (%number '/ b)) (%fail '/ "division by zero" (%the:unset)))
        ((or (%is:ratio+complex+float_complex a) (%is:ratio+complex+float_complex b)) (/ a b))
        ((and (exact-integer? a) (exact-integer? b))
         (if (eq? a 0) (if (negative? b) -0.0 0.0) (%large-float '/ (/ a b))))
        (else (%float:div (%python-float '/ a) (%python-float '/ b)))))

;;; Order

(define-inline lisp:= (%comparison lisp:= (a b) (%ordered = a b %int:eq %float:eq %difference)))
(define-inline lisp:< (%comparison lisp:< (a b) (%ordered < a b %int:lt %float:lt %order)))
(define-inline lisp:> (%comparison lisp:> (a b) (%ordered > b a %int:lt %float:lt %order)))
(define-inline lisp:<= (%comparison lisp:<= (a b) (%ordered <= a b %int:le %float:le %order)))
(define-inline lisp:>= (%comparison lisp:>= (a b) (%ordered >= b a %int:le %float:le %order)))

(define-inline (%difference who a b)
  (if (or (and (%same? a b) (not (%is:float a))) (%alike? a b)) 0.0 1.0))

;; As in Python, a NaN differs from itself unless it is inside a list.
(define (%alike? a b)
  (and (not (or (%is:symbol+empty a) (and (%is:float a) (nan? a)))) (%rust:lisp_equal a b #t)))

(define-cold (%order who a b)
  (cond ((and (symbol? a) (symbol? b)) (%int->float (%string-order who (symbol->string a) (symbol->string b))))
        ((and (list? a) (list? b))
         (let loop ((a a) (b b))
           (cond ((null? a) (if (null? b) 0.0 -1.0))
                 ((null? b) 1.0)
                 ((%rust:lisp_equal (car a) (car b) #t) (loop (cdr a) (cdr b)))
                 (else (%order who (car a) (car b))))))
        (else (%compare who (%as-number a) (%as-number b)))))

(define-syntax %first-best
  (syntax-rules ()
    ((_ name who better?)
     (%operation name (a b) (if (better? b a) b a)
       ((items)
        (if (lisp:number? items)
            items
            (let ((items (%pair 'who (%list 'who (%items items))))) (%accumulate name (%car items) (%cdr items)))))))))

(define-folding lisp:max (%first-best lisp:max max lisp:>))
(define-folding lisp:min (%first-best lisp:min min lisp:<))
