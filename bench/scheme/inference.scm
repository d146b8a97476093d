;; Hindley-Milner type inference for generated programs: a pattern-matching macro,
;; unification by mutation, and an escape for each program that has no type.

(define seed 2718)
(define (next-random! limit)
  (set! seed (modulo (* seed 16807) 2147483647))
  (modulo seed limit))

(define-syntax bind-parts
  (syntax-rules ()
    ((_ parts () body ...) (begin body ...))
    ((_ parts (name more ...) body ...)
     (let ((name (car parts)) (rest (cdr parts))) (bind-parts rest (more ...) body ...)))))

(define-syntax match-form
  (syntax-rules (else)
    ((_ form (else body ...)) (begin body ...))
    ((_ form ((tag name ...) body ...) clause ...)
     (if (and (pair? form) (eq? (car form) 'tag))
         (let ((parts (cdr form))) (bind-parts parts (name ...) body ...))
         (match-form form clause ...)))))

;; A type is a symbol, a list such as (-> a b), or a variable #(binding level).
(define (fresh level) (vector #f level))

(define (prune type)
  (if (and (vector? type) (vector-ref type 0))
      (let ((final (prune (vector-ref type 0)))) (vector-set! type 0 final) final)
      type))

(define (occurs? variable type)
  (let ((type (prune type)))
    (cond ((eq? variable type) #t)
          ((vector? type) (vector-set! type 1 (min (vector-ref type 1) (vector-ref variable 1))) #f)
          ((pair? type) (let any ((parts (cdr type))) (and (pair? parts) (or (occurs? variable (car parts)) (any (cdr parts))))))
          (else #f))))

(define (unify! a b fail)
  (let ((a (prune a)) (b (prune b)))
    (cond ((eq? a b))
          ((vector? a) (if (occurs? a b) (fail 'circular) (vector-set! a 0 b)))
          ((vector? b) (unify! b a fail))
          ((and (pair? a) (pair? b) (eq? (car a) (car b)))
           (for-each (lambda (x y) (unify! x y fail)) (cdr a) (cdr b)))
          (else (fail 'mismatch)))))

;; Copies a type, with new variables for those that are deeper than `generic`.
(define (instantiate type generic level)
  (let ((copies '()))
    (let copy ((type type))
      (let ((type (prune type)))
        (cond ((pair? type) (cons (car type) (map copy (cdr type))))
              ((or (symbol? type) (<= (vector-ref type 1) generic)) type)
              ((assq type copies) => cdr)
              (else (let ((new (fresh level))) (set! copies (cons (cons type new) copies)) new)))))))

(define (infer form scope level fail)
  (match-form form
    ((fn name body)
     (let ((parameter (fresh level)))
       `(-> ,parameter ,(infer body (cons (list name parameter 1000000) scope) level fail))))
    ((call operator operand)
     (let* ((procedure (infer operator scope level fail))
            (argument (infer operand scope level fail))
            (result (fresh level)))
       (unify! procedure `(-> ,argument ,result) fail)
       result))
    ((let name value body)
     (infer body (cons (list name (infer value scope (+ level 1) fail) level) scope) level fail))
    ((both first second)
     (let ((first (infer first scope level fail))) `(pair ,first ,(infer second scope level fail))))
    (else
     (if (number? form)
         'int
         (let ((entry (assq form scope))) (instantiate (cadr entry) (caddr entry) level))))))

(define standard-scope
  (let ((a (fresh 1)) (b (fresh 1)))
    `((first (-> (pair ,a ,b) ,a) 0)
      (twice (-> (-> ,a ,a) (-> ,a ,a)) 0)
      (single (-> ,a (list ,a)) 0)
      (each (-> (-> ,a ,b) (-> (list ,a) (list ,b))) 0)
      (constant (-> ,a (-> ,b ,a)) 0))))

(define (random-program depth names)
  (define (part names) (random-program (- depth 1) names))
  (define (new-name) (vector-ref '#(p q r s t u v w) (next-random! 8)))
  (case (if (= depth 0) 9 (next-random! 9))
    ((0 1) (let ((name (new-name))) `(fn ,name ,(part (cons name names)))))
    ((2 3 4) (let* ((name (new-name)) (value (part names))) `(let ,name ,value ,(part (cons name names)))))
    ((5 6) (let ((first (part names))) `(both ,first ,(part names))))
    ((7) `(call ,(if (zero? (next-random! 2)) 'single 'constant) ,(part names)))
    ((8) (let ((operator (random-program 0 names))) `(call ,operator ,(part names))))
    (else (if (zero? (next-random! 30)) 7 (list-ref names (next-random! (length names)))))))

(define (type-size type)
  (let ((type (prune type)))
    (if (pair? type) (apply + 1 (map type-size (cdr type))) 1)))

(define (main programs)
  (let loop ((n 0) (circular 0) (mismatched 0) (size 0))
    (if (= n programs)
        (for-each (lambda (x) (display x) (newline)) (list circular mismatched size))
        (let* ((program (random-program 7 (map car standard-scope)))
               (type (call-with-current-continuation (lambda (fail) (infer program standard-scope 1 fail)))))
          (case type
            ((circular) (loop (+ n 1) (+ circular 1) mismatched size))
            ((mismatch) (loop (+ n 1) circular (+ mismatched 1) size))
            (else (loop (+ n 1) circular mismatched (+ size (type-size type)))))))))

(main 60000)
