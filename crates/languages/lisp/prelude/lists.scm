;;; Equivalence, booleans, symbols, pairs and lists.

(define-inline (not object) (%not object))
(define-inline (boolean? object) (%is:false+true object))
(define-inline (symbol? object) (%is:symbol object))
(define-inline (null? object) (%is:empty object))
(define-inline (pair? object) (%is:pair object))

(define-inline (eq? a b) (%same? a b))

(define-inline (eqv? a b)
  (or (%same? a b)
      (and (%is:float+big_int+ratio+complex+float_complex b) (%is:float+big_int+ratio+complex+float_complex a) (%rust:lisp_equal a b #f))))

(define-inline (equal? a b) (or (%same? a b) (and (%has-parts? b) (%has-parts? a) (%rust:lisp_equal a b #f))))

(define-inline (%has-parts? object) (or (%is:pair+string+bytes+float+big_int+ratio+complex+float_complex object) (vector? object)))

(define-inline boolean=? (%comparison boolean=? (a b) (eq? (%boolean 'boolean=? a) (%boolean 'boolean=? b))))
(define-inline symbol=? (%comparison symbol=? (a b) (eq? (%symbol 'symbol=? a) (%symbol 'symbol=? b))))
(define-inline (symbol->string symbol) (%rust:lisp_symbol_to_string (%symbol 'symbol->string symbol)))
(define-inline (string->symbol string) (%rust:lisp_string_to_symbol (%string 'string->symbol string)))

;;; Pairs

(define-inline (cons a b) (%cons a b))
(define-inline (car pair) (%car (%pair 'car pair)))
(define-inline (cdr pair) (%cdr (%pair 'cdr pair)))
(define-inline (set-car! pair value) (%set-car! (%pair 'set-car! pair) value))
(define-inline (set-cdr! pair value) (%set-cdr! (%pair 'set-cdr! pair) value))

(define-syntax %walk
  (syntax-rules ()
    ((_ who whole step ...)
     (let* ((part whole) (part (if (pair? part) (step part) (%fail who "there is no such part in" whole))) ...)
       part))))

(define-inline (caar x) (%walk 'caar x %car %car))
(define-inline (cadr x) (%walk 'cadr x %cdr %car))
(define-inline (cdar x) (%walk 'cdar x %car %cdr))
(define-inline (cddr x) (%walk 'cddr x %cdr %cdr))
(define-inline (caaar x) (%walk 'caaar x %car %car %car))
(define-inline (caadr x) (%walk 'caadr x %cdr %car %car))
(define-inline (cadar x) (%walk 'cadar x %car %cdr %car))
(define-inline (caddr x) (%walk 'caddr x %cdr %cdr %car))
(define-inline (cdaar x) (%walk 'cdaar x %car %car %cdr))
(define-inline (cdadr x) (%walk 'cdadr x %cdr %car %cdr))
(define-inline (cddar x) (%walk 'cddar x %car %cdr %cdr))
(define-inline (cdddr x) (%walk 'cdddr x %cdr %cdr %cdr))
(define-inline (caaaar x) (%walk 'caaaar x %car %car %car %car))
(define-inline (caaadr x) (%walk 'caaadr x %cdr %car %car %car))
(define-inline (caadar x) (%walk 'caadar x %car %cdr %car %car))
(define-inline (caaddr x) (%walk 'caaddr x %cdr %cdr %car %car))
(define-inline (cadaar x) (%walk 'cadaar x %car %car %cdr %car))
(define-inline (cadadr x) (%walk 'cadadr x %cdr %car %cdr %car))
(define-inline (caddar x) (%walk 'caddar x %car %cdr %cdr %car))
(define-inline (cadddr x) (%walk 'cadddr x %cdr %cdr %cdr %car))
(define-inline (cdaaar x) (%walk 'cdaaar x %car %car %car %cdr))
(define-inline (cdaadr x) (%walk 'cdaadr x %cdr %car %car %cdr))
(define-inline (cdadar x) (%walk 'cdadar x %car %cdr %car %cdr))
(define-inline (cdaddr x) (%walk 'cdaddr x %cdr %cdr %car %cdr))
(define-inline (cddaar x) (%walk 'cddaar x %car %car %cdr %cdr))
(define-inline (cddadr x) (%walk 'cddadr x %cdr %car %cdr %cdr))
(define-inline (cdddar x) (%walk 'cdddar x %car %cdr %cdr %cdr))
(define-inline (cddddr x) (%walk 'cddddr x %cdr %cdr %cdr %cdr))

;;; Lists

(define-inline (list . items) items)

;; The length of a proper list, or else -1. Only a long one is checked for a cycle, by a second pointer at half the speed.
(define (%proper-length list)
  (define (carefully fast slow count)
    (cond ((not (pair? fast)) (if (null? fast) count -1))
          ((eq? (%cdr fast) slow) -1)
          (else (carefully (%cdr fast) (if (%int:eq (%int:and count 1) 0) slow (cdr slow)) (%int:add count 1)))))
  (let loop ((rest list) (count 0))
    (cond ((not (pair? rest)) (if (null? rest) count -1))
          ((%int:lt count 100000) (loop (%cdr rest) (%int:add count 1)))
          (else (%cold) (carefully rest rest count)))))

(define-inline (list? object) (%int:le 0 (%proper-length object)))

(define-inline (%list-length who list)
  (let ((count (%proper-length list)))
    (if (%int:le 0 count) count (%fail who "expected a list, got" list))))

(define-inline (length list) (%list-length 'length list))

(define make-list
  (case-lambda
    ((count) (make-list count 0))
    ((count fill)
     (do ((left (%count 'make-list count) (%int:sub left 1)) (list '() (cons fill list))) ((%int:eq left 0) list)))))

(define append
  (case-lambda
    ((front back) (if (pair? front) (%copy-onto 'append front back) (begin (%end-of-list 'append front) back)))
    (() '())
    ((only) only)
    ((front middle back) (append front (append middle back)))
    (lists (let ((backwards (reverse lists))) (fold append (%car backwards) (%cdr backwards))))))

;; A copy of one or more pairs, that ends in `back`. With no `who`, it ends as the original does.
(define (%copy-onto who front back)
  (let ((head (cons (%car front) back)))
    (let loop ((last head) (rest (%cdr front)))
      (cond ((pair? rest)
             (let ((next (cons (%car rest) back)))
               (%set-cdr! last next)
               (loop next (%cdr rest))))
            (who (%end-of-list who rest) head)
            (else (%set-cdr! last rest) head)))))

(define (list-copy list) (if (pair? list) (%copy-onto #f list '()) list))

(define (reverse list)
  (let loop ((rest list) (result '()))
    (if (pair? rest) (loop (%cdr rest) (cons (%car rest) result)) (begin (%end-of-list 'reverse rest) result))))

(define (%drop who list count)
  (let loop ((rest list) (left (%count who count)))
    (cond ((%int:eq left 0) rest)
          ((pair? rest) (loop (%cdr rest) (%int:sub left 1)))
          (else (%too-short who count)))))

(define-failure (%too-short who index) (%fail who "the list is too short for the index" index))

(define-inline (%pair-at who list index)
  (let ((rest (%drop who list index))) (if (pair? rest) rest (%too-short who index))))

(define-inline (list-tail list count) (%drop 'list-tail list count))
(define-inline (list-ref list index) (%car (%pair-at 'list-ref list index)))
(define-inline (list-set! list index value) (%set-car! (%pair-at 'list-set! list index) value))

;;; Searches

;; The first pair of `list` for whose car, as `item`, the test holds.
(define-syntax %search
  (syntax-rules ()
    ((_ who (item list) test found)
     (let loop ((rest list))
       (if (pair? rest)
           (let ((item (%car rest))) (if test (found rest) (loop (%cdr rest))))
           (begin (%end-of-list who rest) #f))))))

(define-syntax %member
  (syntax-rules ()
    ((_ who same? object list) (%search who (item list) (same? object item) values))))

(define-syntax %assoc
  (syntax-rules ()
    ((_ who same? key list) (%search who (item list) (same? key (%car (%pair who item))) %car))))

(define (memq object list) (%member 'memq eq? object list))
(define (memv object list) (%member 'memv eqv? object list))
(define (assq key list) (%assoc 'assq eq? key list))
(define (assv key list) (%assoc 'assv eqv? key list))

(define member
  (case-lambda
    ((object list) (if (%has-parts? object) (%member 'member equal? object list) (%member 'member eq? object list)))
    ((object list same?) (%search 'member (item list) (%holds? (same? object item)) values))))

(define assoc
  (case-lambda
    ((key list) (if (%has-parts? key) (%assoc 'assoc equal? key list) (%assoc 'assoc eq? key list)))
    ((key list same?) (%search 'assoc (item list) (%holds? (same? key (%car (%pair 'assoc item)))) %car))))

;;; Mapping

;; A continuation that is re-entered must not change a list that was already returned. So the result is built from
;; its end, on the way back from a recursion, unless the program has no such continuations.
(define map
  (case-lambda
    ((procedure list)
     (cond ((not (pair? list)) (%end-of-list 'map list))
           ((%reenters?)
            (let ((first (procedure (%car list)))) (cons first (map procedure (%cdr list)))))
           (else
            (let ((head (cons (procedure (%car list)) '())))
              (let loop ((last head) (rest (%cdr list)))
                (if (pair? rest)
                    (let ((next (cons (procedure (%car rest)) '())))
                      (%set-cdr! last next)
                      (loop next (%cdr rest)))
                    (begin (%end-of-list 'map rest) head)))))))
    ((procedure one other)
     (if (and (pair? one) (pair? other))
         (let ((first (procedure (%car one) (%car other)))) (cons first (map procedure (%cdr one) (%cdr other))))
         (%end-of-list 'map (if (pair? one) other one))))
    ((procedure list . lists)
     (let loop ((lists (cons list lists)))
       (if (%all-pairs? 'map lists)
           (let ((first (%apply procedure (map car lists)))) (cons first (loop (map cdr lists))))
           '())))))

(define for-each
  (case-lambda
    ((procedure list)
     (do ((rest list (%cdr rest))) ((not (pair? rest)) (%end-of-list 'for-each rest) (%the:unit))
       (procedure (%car rest))))
    ((procedure one other)
     (do ((one one (%cdr one)) (other other (%cdr other)))
         ((not (and (pair? one) (pair? other))) (%end-of-list 'for-each (if (pair? one) other one)) (%the:unit))
       (procedure (%car one) (%car other))))
    ((procedure list . lists)
     (do ((lists (cons list lists) (map cdr lists))) ((not (%all-pairs? 'for-each lists)))
       (%apply procedure (map car lists))))))

(define (%all-pairs? who lists)
  (cond ((null? lists) #t)
        ((pair? (%car lists)) (%all-pairs? who (%cdr lists)))
        (else (%end-of-list who (%car lists)) #f)))
