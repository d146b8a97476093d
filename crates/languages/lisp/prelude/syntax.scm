;;; The derived forms that are macros. The expander has the others, in src/expand/keywords.rs.

;;; Records

(define-syntax define-record-type
  (syntax-rules ()
    ((_ (name parent ...) constructor predicate field ...)
     (define-record-type name constructor predicate field ...))
    ((_ name (make argument ...) predicate (field accessor ...) ...)
     (begin
       (%define-shape shape name field ...)
       (%define-unless-false name make 'name)
       (%define-unless-false make #f (%inline (argument ...) (%make shape (argument argument) ...)))
       (%define-unless-false predicate #f (%inline (object) (%is? shape object)))
       (%define-accessors shape name field accessor ...) ...))
    ((_ name (make argument ...) predicate field ...)
     (%with-field-lists name (make argument ...) predicate (field ...) ()))
    ((_ name (make . arguments) . rest)
     (syntax-error "a record's constructor is written (name field ...), not" (make . arguments)))
    ((_ name make predicate (field accessor ...) ...)
     (define-record-type name (make field ...) predicate (field accessor ...) ...))))

;; A field with no accessor may be a bare name.
(define-syntax %with-field-lists
  (syntax-rules ()
    ((_ name constructor predicate () (done ...))
     (define-record-type name constructor predicate done ...))
    ((_ name constructor predicate ((field accessor ...) more ...) (done ...))
     (%with-field-lists name constructor predicate (more ...) (done ... (field accessor ...))))
    ((_ name constructor predicate (field more ...) (done ...))
     (%with-field-lists name constructor predicate (more ...) (done ... (field))))))

;; Defines nothing if the name is #f, or is the same as `other`: a type may share its constructor's name.
(define-syntax %define-unless-false
  (syntax-rules ()
    ((_ #f other value) (begin))
    ((_ name #f value) (define name value))
    ((_ name other value)
     (begin
       (define-syntax define-unless-other
         (syntax-rules (other)
           ((_ other ignored) (begin))
           ((_ target same-value) (define target same-value))))
       (define-unless-other name value)))))

(define-syntax %define-accessors
  (syntax-rules ()
    ((_ shape name field) (begin))
    ((_ shape name field get)
     (define get
       (%inline (record) (if (%is? shape record) (%field shape field record) (%wrong-record 'get 'name record)))))
    ((_ shape name field get set)
     (begin
       (%define-accessors shape name field get)
       (define set
         (%inline (record value)
           (if (%is? shape record) (%set-field! shape field record value) (%wrong-record 'set 'name record))))))))

(define-failure (%wrong-record who type object)
  (%fail who (%rust:lisp_phrase "expected a record of type " type ", got") object))

(define-inline (%new-identity) (%new:bytes 0 0))

;;; Multiple values

(define-syntax let*-values
  (syntax-rules ()
    ((_ () body more ...) (let () body more ...))
    ((_ ((formals producer) binding ...) body more ...)
     (call-with-values (lambda () producer)
       (lambda formals (let*-values (binding ...) body more ...))))))

(define-syntax let-values
  (syntax-rules ()
    ((_ ((formals producer) ...) body more ...)
     (%let-held-values ((formals producer) ...) () body more ...))))

;; Several values travel as one object, so a variable can hold them until all the producers have run.
(define-syntax %let-held-values
  (syntax-rules ()
    ((_ () bindings . body) (let*-values bindings . body))
    ((_ ((formals producer) binding ...) (done ...) . body)
     (let ((held producer))
       (%let-held-values (binding ...) (done ... (formals held)) . body)))))

(define-syntax receive
  (syntax-rules ()
    ((_ formals producer body more ...) (let*-values ((formals producer)) body more ...))))

(define-syntax define-values
  (syntax-rules ()
    ((_ (name ...) producer)
     (%define-each (name ...) (receive (name ...) producer (list name ...))))
    ((_ (name ... . rest) producer)
     (%define-each (name ... rest) (receive (name ... . rest) producer (list name ... rest))))))

(define-syntax %define-each
  (syntax-rules ()
    ((_ () items) (define ignored items))
    ((_ (name more ...) items)
     (begin (define rest items) (define name (%car rest)) (%define-each (more ...) (%cdr rest))))))

;;; Dynamic state and exceptions

(define-syntax parameterize
  (syntax-rules ()
    ((_ ((parameter value) ...) body more ...)
     (%parameterize (list (%parameter-binding parameter value) ...) (lambda () body more ...)))))

(define-syntax guard
  (syntax-rules ()
    ((_ (name clause ...) body more ...)
     (%guard (lambda () body more ...) (lambda (name) (%choose-clause clause ...))))))

;; Runs the tests of `guard`, and gives the chosen clause as a thunk, or #f.
(define-syntax %choose-clause
  (syntax-rules (else =>)
    ((_) #f)
    ((_ (else result more ...)) (lambda () result more ...))
    ((_ (test => receiver) clause ...)
     (cond (test => (lambda (value) (lambda () (receiver value)))) (else (%choose-clause clause ...))))
    ((_ (test) clause ...) (%choose-clause (test => values) clause ...))
    ((_ (test result more ...) clause ...) (if test (lambda () result more ...) (%choose-clause clause ...)))))

(define-syntax assert
  (syntax-rules ()
    ((_ test) (unless test (error "assertion failed:" 'test)))
    ((_ test message irritant ...) (unless test (error message irritant ...)))))

;;; Promises and streams

(define-syntax delay-force
  (syntax-rules ()
    ((_ expression) (%new-promise #f (lambda () expression)))))

(define-syntax delay
  (syntax-rules ()
    ((_ expression) (%new-promise 'value (lambda () expression)))))

(define-syntax cons-stream
  (syntax-rules ()
    ((_ head tail) (cons head (delay tail)))))

;;; For the prelude itself

;; A procedure whose last two parameters, a range in `sequence`, are optional. `check` is one such as `%string`.
(define-syntax %range-lambda
  (syntax-rules ()
    ((_ name (parameter ...) (check sequence start end) body ...)
     (case-lambda
       ((parameter ...) (name parameter ... 0))
       ((parameter ... start) (name parameter ... start (%length (check 'name sequence))))
       ((parameter ... start end)
        (%check-range 'name start end (%length (check 'name sequence)))
        body ...)))))

;; A comparison of any number of operands.
(define-syntax %comparison
  (syntax-rules ()
    ((_ name (a b) test)
     (case-lambda
       ((a b) test)
       ((a b c) (let ((first (name a b))) (and (name b c) first)))
       ((a . more) (%holds-throughout? name a more))))))

(define (%holds-throughout? holds? first more)
  (if (null? more)
      (begin (holds? first first) #t)
      (let loop ((previous first) (more more) (so-far #t))
        (if (null? more)
            so-far
            (loop (%car more) (%cdr more) (and (holds? previous (%car more)) so-far))))))

;; An operation on any number of operands, from the left. The compiler spreads out the calls that it can see.
(define-syntax %operation
  (syntax-rules ()
    ((_ name (a b) result clause ...)
     (case-lambda
       ((a b) result)
       clause ...
       ((a . more) (%accumulate name a more))))))

(define (%accumulate combine result items)
  (if (null? items) result (%accumulate combine (combine result (%car items)) (%cdr items))))

(define-syntax %for
  (syntax-rules ()
    ((_ (index start end) command ...)
     (let ((stop end))
       (do ((index start (%int:add index 1))) ((%int:le stop index)) command ...)))))
