;;; Names beyond R7RS that course material takes for granted.

;;; Structure and Interpretation of Computer Programs

(define true #t)
(define false #f)
(define nil '())
(define the-empty-stream '())
(define stream-null? null?)
(define-inline (stream-car stream) (%car (%pair 'stream-car stream)))
(define-inline (stream-cdr stream) (force (%cdr (%pair 'stream-cdr stream))))
(define-inline (1+ z) (+ z 1))
(define-inline (-1+ z) (- z 1))
(define 1- -1+)
(define (runtime) (current-jiffy))

(define (random limit)
  (cond ((not (and (or (exact-integer? limit) (%is:float limit)) (positive? limit)))
         (%fail 'random "expected a positive integer or a positive double, got" limit))
        ((%is:float limit) (%float:mul limit (%float:div (%int->float (%int:shr (%rust:lisp_random) 7)) 9007199254740992.0)))
        ;; With far more bits than the limit has, no remainder is noticeably likelier than another.
        (else (do ((bits (%rust:lisp_random) (+ (* bits 1152921504606846976) (%rust:lisp_random)))
                   (spare (quotient limit 1073741824) (quotient spare 1152921504606846976)))
                  ((eq? spare 0) (modulo bits limit))))))

;;; Output

(define flush-output flush-output-port)

(define (call-with-output-string procedure)
  (let ((port (open-output-string))) (procedure port) (get-output-string port)))

(define (with-output-to-string thunk)
  (call-with-output-string (lambda (port) (parameterize ((current-output-port port)) (thunk)))))

;;; Lists

;; Whether a predicate that the program gave has answered yes.
(define-inline (%holds? answer) (if (%article?) (%true? answer) answer))

(define (fold combine result list)
  (if (pair? list) (fold combine (combine (%car list) result) (%cdr list)) (begin (%end-of-list 'fold list) result)))

(define (fold-left combine result list) (fold (lambda (item result) (combine result item)) result list))
(define (fold-right combine result list) (fold combine result (reverse list)))
(define (reduce combine default list) (if (pair? list) (fold combine (%car list) (%cdr list)) default))

(define (filter keep? list)
  (cond ((not (pair? list)) (%end-of-list 'filter list))
        ((%holds? (keep? (%car list))) (cons (%car list) (filter keep? (%cdr list))))
        (else (filter keep? (%cdr list)))))

(define (remove drop? list) (filter (lambda (item) (not (%holds? (drop? item)))) list))

(define (last-pair list) (if (pair? (%cdr (%pair 'last-pair list))) (last-pair (%cdr list)) list))

(define iota
  (case-lambda
    ((count) (%tabulate-list (index 0 (%count 'iota count)) index))
    ((count start) (iota count start 1))
    ((count start step) (%tabulate-list (index 0 (%count 'iota count)) (+ start (* index step))))))

;; A stable merge sort. MIT Scheme takes the list first and Chez Scheme the order, so both are accepted.
(define (sort items less?)
  (define (merge one other)
    (cond ((null? one) other)
          ((null? other) one)
          ((%holds? (less? (car other) (car one))) (cons (car other) (merge one (cdr other))))
          (else (cons (car one) (merge (cdr one) other)))))
  (define (sort-first count items)
    (if (%int:eq count 1)
        (list (car items))
        (let* ((half (%int:shr count 1)) (front (sort-first half items)))
          (merge front (sort-first (%int:sub count half) (list-tail items half))))))
  (cond ((and (procedure? items) (not (procedure? less?))) (sort less? items))
        ((vector? items) (list->vector (sort (vector->list items) less?)))
        ((null? items) '())
        (else (sort-first (%list-length 'sort items) items))))

;;; Bits

(define-syntax %bitwise
  (syntax-rules ()
    ((_ name int-operation identity)
     (%operation name (a b)
       (if (and (%is:int a) (%is:int b)) (int-operation a b) (%on-bits 'name a b))
       (() identity)
       ((n) (%exact-integer 'name n))))))

(define-cold (%on-bits operation a b)
  (%integer-operation operation (%exact-integer operation a) (%exact-integer operation b)))

(define-folding bitwise-and (%bitwise bitwise-and %int:and -1))
(define-folding bitwise-ior (%bitwise bitwise-ior %int:or 0))
(define-folding bitwise-xor (%bitwise bitwise-xor %int:xor 0))
(define bitwise-or bitwise-ior)
(define-inline (bitwise-not n) (- -1 (%exact-integer 'bitwise-not n)))

(define-inline (arithmetic-shift n distance)
  (cond ((not (and (%is:int n) (%is:int distance) (%int:below (%int:add distance 59) 119))) (%on-bits 'arithmetic-shift n distance))
        ((%int:lt distance 0) (%int:shr n (%int:sub 0 distance)))
        (else (* n (%int:shl 1 distance)))))
