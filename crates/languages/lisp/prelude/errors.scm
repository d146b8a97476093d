;;; Exceptions, and the checks that the other procedures make of their arguments.

;; The installed handlers, innermost first.
(define-variable %handlers '())

(define (with-exception-handler handler thunk)
  (%with-handlers (cons (%procedure 'with-exception-handler handler) %handlers) thunk))

(define-inline (%with-handlers handlers thunk)
  (let ((outer %handlers))
    (set! %handlers handlers)
    (let ((result (thunk)))
      (set! %handlers outer)
      result)))

(define (raise-continuable object)
  (let ((handlers %handlers))
    (when (or (not (%handles?)) (null? handlers)) (%rust:lisp_uncaught object))
    (set! %handlers (%cdr handlers))
    (let ((result ((%car handlers) object)))
      (set! %handlers handlers)
      result)))

(define-failure (raise object)
  (raise-continuable object)
  (set! %handlers (%cdr %handlers))
  (%fail 'raise "the handler returned from the exception" object))

(define-failure (error message . irritants) (raise (%array:condition #f message irritants)))

;; R7RS has the tests run in the dynamic environment of `guard`, and an unchosen exception raised again in its own.
;; Moving between the two takes no continuation, so the stack is left only once a clause is chosen.
(define-control (%guard body choose)
  (let ((winders %winders) (parameters %parameters) (frame (%rust:capture)))
    (if (%is:frame frame)
        (with-exception-handler
         (lambda (object)
           (let ((inner-winders %winders) (inner-parameters %parameters) (handlers %handlers))
             (%enter-environment winders parameters handlers)
             (cond ((choose object) => (lambda (clause) (%resume frame clause)))
                   (else (%enter-environment inner-winders inner-parameters handlers)
                         (raise-continuable object)))))
         body)
        ((%resumed-value)))))

(define-inline (error-object? object) (%is:condition object))
(define-inline (%condition who object) (%checked who error-object? object "expected an error object, got"))
(define (error-object-message object) (%ref:condition (%condition 'error-object-message object) 1))
(define (error-object-irritants object) (%ref:condition (%condition 'error-object-irritants object) 2))
(define (file-error? object) (and (error-object? object) (eq? (%ref:condition object 0) 'file)))
(define (read-error? object) (and (error-object? object) (eq? (%ref:condition object 0) 'read)))

;;; Failures. `who` is the name of a procedure, or #f, and an unset culprit is none.

(define-failure (%fail who problem culprit) (%signal #f who problem culprit))

(define-inline (%signal kind who problem culprit)
  (let ((message (%rust:lisp_message who problem)))
    (if (%handles?)
        (raise (%array:condition kind message (if (%is:unset culprit) '() (list culprit))))
        (%rust:lisp_fault message culprit))))

;; Raises the problem that a primitive of the runtime has recorded.
(define-failure (%primitive-failed kind who) (%signal kind who (%rust:lisp_problem) (%the:unset)))

(define-inline (%succeeded kind who result) (if (%is:unset result) (%primitive-failed kind who) result))

;; The compiler calls these four.
(define-failure (%unbound name) (%fail #f "unbound variable:" name))
(define-failure (%used-early name) (%fail #f "variable used before its definition:" name))
(define-failure (%immutable name) (%fail #f "cannot assign a library's constant:" name))
(define-failure (%bad-call callee given expected)
  (%fail #f (%rust:lisp_bad_call callee given expected) (%the:unset)))

;;; Checks, each of which gives its argument back

(define-syntax %checked
  (syntax-rules ()
    ((_ who is? object problem) (if (is? object) object (%fail who problem object)))))

(define-inline (%pair who object) (%checked who pair? object "expected a pair, got"))
(define-inline (%list who object) (%checked who list? object "expected a list, got"))
(define-inline (%symbol who object) (%checked who symbol? object "expected a symbol, got"))
(define-inline (%boolean who object) (%checked who boolean? object "expected a boolean, got"))
(define-inline (%char who object) (%checked who char? object "expected a character, got"))
(define-inline (%string who object) (%checked who string? object "expected a string, got"))
(define-inline (%vector who object) (%checked who vector? object "expected a vector, got"))
(define-inline (%bytes who object) (%checked who bytevector? object "expected a bytevector, got"))
(define-inline (%procedure who object) (%checked who procedure? object "expected a procedure, got"))
(define-inline (%number who object) (%checked who number? object "expected a number, got"))
(define-inline (%real who object) (%checked who real? object "expected a real number, got"))
(define-inline (%integer who object) (%checked who integer? object "expected an integer, got"))
(define-inline (%exact-integer who object) (%checked who exact-integer? object "expected an exact integer, got"))
(define-inline (%count who object) (%checked who %count? object "expected a count from 0 up, got"))
(define-inline (%byte who object) (%checked who %byte? object "expected an integer from 0 to 255, got"))

(define-inline (%count? object) (and (%is:int object) (%int:le 0 object)))
(define-inline (%byte? object) (and (%is:int object) (%int:below object 256)))

(define-inline (%index who index length)
  (if (and (%is:int index) (%int:below index length)) index (%bad-index who index length)))

(define-failure (%bad-index who index length)
  (if (exact-integer? index)
      (%fail who (%rust:lisp_phrase "the length is " length ", so there is no index") index)
      (%fail who "expected an exact integer as the index, got" index)))

(define-inline (%check-range who start end length)
  (unless (and (%count? end) (%int:le end length)) (%bad-index who end length))
  (unless (and (%count? start) (%int:le start end)) (%fail who "the start is not between 0 and the end:" start)))

;; For the tail at which a walk down a list stopped.
(define-inline (%end-of-list who tail)
  (if (null? tail) tail (%fail who "expected a list, but found at its end" tail)))
