;;; Procedures, multiple values, continuations, parameters, promises and `eval`.

(define-inline (procedure? object) (%callable? object))

(define-inline apply
  (case-lambda
    ((procedure arguments) (%apply procedure (%list 'apply arguments)))
    ((procedure first arguments) (%apply procedure (cons first (%list 'apply arguments))))
    ((procedure first . more) (%apply procedure (%spread first more)))))

(define (%spread first more)
  (if (null? more) (%list 'apply first) (cons first (%spread (%car more) (%cdr more)))))

;;; Any number of values but one travels as an object, which the optimizer removes where it sees both ends.

(define-shape %no-values no-values)
(define-shape %values values first second more)

(define-inline values
  (case-lambda
    ((only) only)
    (() (%make %no-values))
    ((first second) (%make %values (first first) (second second) (more '())))
    ((first second . more) (%make %values (first first) (second second) (more more)))))

(define-inline (call-with-values producer consumer) (%apply consumer (%values->list (producer))))

(define (%values->list result)
  (cond ((%is? %values result) (cons (%first-value result) (cons (%second-value result) (%more-values result))))
        ((%is? %no-values result) '())
        (else (list result))))

;; Where the consumer is a lambda, the compiler binds its parameters with these.
(define-inline (%first-value result) (%field %values first result))
(define-inline (%second-value result) (%field %values second result))
(define-inline (%more-values result) (%field %values more result))

(define-inline (%two-values result)
  (if (and (%is? %values result) (null? (%more-values result))) result (%wrong-values 2 result)))

(define (%counted-values result count has-rest?)
  (let* ((items (%values->list result)) (given (length items)))
    (if (if has-rest? (%int:le count given) (%int:eq count given)) items (%wrong-values count result))))

(define-failure (%wrong-values count result)
  (%fail #f (%rust:lisp_phrase "expected " count " values, got") (length (%values->list result))))

;;; The dynamic environment: these two variables and `%handlers`

;; The innermost `dynamic-wind` whose body is running, or #f.
(define-variable %winders #f)
;; What `parameterize` has bound, as a list of pairs with one for each parameter at most.
(define-variable %parameters '())

(define-shape %winder winder before after parameters handlers depth outer)

(define-inline (%depth winder) (if winder (%field %winder depth winder) 0))

(define (dynamic-wind before thunk after)
  (%procedure 'dynamic-wind after)
  (before)
  (let ((outer %winders))
    (set! %winders (%make %winder (before before) (after after) (parameters %parameters) (handlers %handlers)
                          (depth (%int:add (%depth outer) 1)) (outer outer)))
    (let ((result (thunk)))
      (set! %winders outer)
      (after)
      result)))

(define-inline (%enter-environment winders parameters handlers)
  (unless (eq? winders %winders) (%rewind winders))
  (set! %parameters parameters)
  (set! %handlers handlers))

;; Leaves winders up to the one that `target` has in common with them, and enters those down to `target`.
(define (%rewind target)
  (define (run winder thunk)
    (set! %winders (%field %winder outer winder))
    (set! %parameters (%field %winder parameters winder))
    (set! %handlers (%field %winder handlers winder))
    (thunk))
  (let ((current %winders))
    (cond ((eq? current target))
          ((and current (%int:le (%depth target) (%depth current)))
           (run current (%field %winder after current))
           (%rewind target))
          (target
           (%rewind (%field %winder outer target))
           (run target (%field %winder before target))
           (set! %winders target)))))

;;; Continuations. `capture` gives a frame at first, and returns again each time that the frame is resumed.

(define-variable %passed #f)

(define-inline (%resume frame value)
  (set! %passed value)
  (%rust:resume frame))

(define-inline (%resumed-value)
  (let ((value %passed)) (set! %passed #f) value))

(define-control (call-with-current-continuation receiver)
  (let ((frame (%rust:capture)))
    (if (%is:frame frame)
        (let ((winders %winders) (parameters %parameters) (handlers %handlers))
          (define continuation
            (case-lambda
              ((value) (%enter-environment winders parameters handlers) (%resume frame value))
              (results (continuation (%apply values results)))))
          (receiver continuation))
        (%resumed-value))))

(define call/cc call-with-current-continuation)

;;; Parameters. Called with a request, a parameter fills in its key and converter.

(define-shape %request request key converter)

(define make-parameter
  (case-lambda
    ((value) (make-parameter value values))
    ((value converter)
     (let ((key (%new-identity)) (initial (converter value)))
       (define parameter (%parameter-lambda key initial converter))
       parameter))))

(define-syntax %parameter-lambda
  (syntax-rules ()
    ((_ key initial converter)
     (case-lambda
       (() (%parameter-value key initial))
       ((request) (%answer request key converter))))))

(define-inline (%parameter-value key initial)
  (cond ((null? %parameters) initial)
        ((assq key %parameters) => cdr)
        (else initial)))

(define (%answer request own-key own-converter)
  (unless (%is? %request request) (%fail #f "a parameter takes no argument; use parameterize to give it" request))
  (%set-field! %request key request own-key)
  (%set-field! %request converter request own-converter))

(define (%parameter-binding parameter value)
  (let ((request (%make %request)))
    (when (procedure? parameter) (parameter request))
    (unless (%field %request key request) (%fail 'parameterize "expected a parameter, got" parameter))
    (cons (%field %request key request) ((%field %request converter request) value))))

(define (%parameterize bindings thunk)
  (let ((outer %parameters))
    (set! %parameters (append bindings (remove (lambda (old) (assq (car old) bindings)) outer)))
    (let ((result (thunk)))
      (set! %parameters outer)
      result)))

;;; Promises. The state is `done` with a value, `value` with a thunk that gives one, #f with a thunk that gives
;;; another promise, or `forward` with the promise that has taken this one's place.

(define-shape %promise promise state content)

(define-inline (promise? object) (%is? %promise object))
(define-inline (%new-promise new-state new-content) (%make %promise (state new-state) (content new-content)))
(define (make-promise object) (if (promise? object) object (%new-promise 'done object)))

(define-inline (%settle! promise new-state new-content)
  (%set-field! %promise state promise new-state)
  (%set-field! %promise content promise new-content))

(define (force promise)
  (if (promise? promise)
      (let ((state (%field %promise state promise)) (content (%field %promise content promise)))
        (case state
          ((done) content)
          ((forward) (force content))
          (else
           (let* ((result (content)) (promise (%forwarded promise)))
             ;; The thunk may have forced this same promise, and then the first result stands.
             (cond ((eq? (%field %promise state promise) 'done))
                   ((or state (not (promise? result))) (%settle! promise 'done result))
                   (else (%take-over! promise (%forwarded result))))
             (force promise)))))
      promise))

(define (%forwarded promise)
  (if (eq? (%field %promise state promise) 'forward) (%forwarded (%field %promise content promise)) promise))

;; Forcing goes on in the first promise of a chain, so that the chain takes no space.
(define (%take-over! promise next)
  (unless (eq? promise next)
    (%settle! promise (%field %promise state next) (%field %promise content next))
    (%settle! next 'forward promise)))

;;; `eval` sends the text of an expression to the compiler.

(define-shape %environment environment imports)

(define (environment . import-sets)
  (let ((environment (%make %environment (imports (%source-text import-sets)))))
    (eval #t environment)
    environment))

(define (interaction-environment) (%make %environment (imports "#f")))
(define (scheme-report-environment . version) (environment '(scheme r5rs)))
(define (null-environment . version) (environment '(dragoman r5rs-syntax)))

(define-control eval
  (case-lambda
    ((expression) (eval expression (interaction-environment)))
    ((expression environment) (%run 'eval (%source-text expression) #f environment))))

(define load
  (case-lambda
    ((path) (load path (interaction-environment)))
    ((path environment)
     (close-port (%open-file 'load path 1))
     (%run 'load path #t environment))))

(define-inline (%run who source is-path? environment)
  (unless (%is? %environment environment) (%fail who "expected an environment, got" environment))
  (%call-code (%succeeded #f who (%rust:lisp_compile source is-path? (%field %environment imports environment)))))

;; The procedures, records and ports that were inside the expressions given to `eval`. The text has their numbers.
(define-variable %embedded '#())
(define-variable %embedded-count 0)

(define (%source-text datum)
  (let ((parts (%rust:lisp_source_text datum %embedded-count)))
    (for-each (lambda (object)
                (when (= %embedded-count (vector-length %embedded))
                  (set! %embedded (vector-append %embedded (make-vector (+ %embedded-count 1) #f))))
                (vector-set! %embedded %embedded-count object)
                (set! %embedded-count (+ %embedded-count 1)))
              (cdr parts))
    (car parts)))

(define (%embedded-object number) (vector-ref %embedded number))

;;; The REPL

;; An error leaves the dynamic environment as it was at that moment.
(define-inline (%begin-entry)
  (set! %winders #f)
  (set! %parameters '())
  (set! %handlers '()))

(define-cold (%show-result result)
  (cond ((%is:unit result))
        ((%is? %no-values result))
        ((%is? %values result) (for-each %show-result (%values->list result)))
        (else (unless (%rust:lisp_is_at_line_start) (%rust:lisp_print %standard-output #\newline 'display))
              (%rust:lisp_print %standard-output result 'write)
              (%rust:lisp_print %standard-output #\newline 'display))))
