;; An event-driven simulation in the style of a first course: objects that are
;; closures with messages, lazy streams of samples, and a little floating point.

(define seed 5150)
(define (next-random! limit)
  (set! seed (modulo (* seed 16807) 2147483647))
  (modulo seed limit))

(define-syntax lazy-pair
  (syntax-rules () ((_ head tail) (cons head (delay tail)))))

(define (lazy-rest stream) (force (cdr stream)))
(define (lazy-map f stream) (lazy-pair (f (car stream)) (lazy-map f (lazy-rest stream))))
(define (lazy-zip f a b) (lazy-pair (f (car a) (car b)) (lazy-zip f (lazy-rest a) (lazy-rest b))))
(define (noise) (lazy-pair (- (/ (next-random! 2001) 1000.0) 1.0) (noise)))
(define (wave position speed) (lazy-pair position (wave (+ position (* 0.05 speed)) (- speed (* 0.05 (+ position (* 0.05 speed)))))))

(define (smooth stream level)
  (let ((next (+ (* 0.75 level) (* 0.25 (car stream)))))
    (lazy-pair next (smooth (lazy-rest stream) next))))

(define (samples)
  (lazy-map (lambda (x) (inexact->exact (floor (* 100.0 (abs x)))))
            (smooth (lazy-zip + (wave 1.0 0.0) (noise)) 0.0)))

;; The agenda is a list of (time . actions), earliest first.
(define agenda '())
(define now 0)

(define (after wait action)
  (let ((time (+ now wait)))
    (set! agenda
          (let insert ((slots agenda))
            (cond ((or (null? slots) (< time (caar slots))) (cons (list time action) slots))
                  ((= time (caar slots)) (set-cdr! (car slots) (cons action (cdar slots))) slots)
                  (else (cons (car slots) (insert (cdr slots)))))))))

(define (settle!)
  (unless (null? agenda)
    (let ((slot (car agenda)))
      (set! agenda (cdr agenda))
      (set! now (car slot))
      (for-each (lambda (action) (action)) (reverse (cdr slot)))
      (settle!))))

(define (make-wire)
  (let ((signal #f) (watchers '()))
    (define (change! value)
      (unless (eq? value signal)
        (set! signal value)
        (for-each (lambda (watcher) (watcher)) watchers)))
    (define (watch! watcher) (set! watchers (cons watcher watchers)) (watcher))
    (lambda (message)
      (cond ((eq? message 'signal) signal)
            ((eq? message 'change!) change!)
            ((eq? message 'watch!) watch!)
            (else (error 'wire "unknown message" message))))))

(define (gate wait combine a b)
  (let ((output (make-wire)))
    (define (update)
      (let ((value (combine (a 'signal) (b 'signal))))
        (after wait (lambda () ((output 'change!) value)))))
    ((a 'watch!) update)
    ((b 'watch!) update)
    output))

(define (and-gate a b) (gate 3 (lambda (x y) (and x y)) a b))
(define (or-gate a b) (gate 5 (lambda (x y) (or x y)) a b))
(define (xor-gate a b) (gate 4 (lambda (x y) (not (eq? x y))) a b))

;; Buses are lists of wires, lowest bit first.
(define (adder as bs carry)
  (if (null? as)
      (list carry)
      (let* ((half (xor-gate (car as) (car bs)))
             (sum (xor-gate half carry))
             (both (and-gate (car as) (car bs)))
             (next (or-gate both (and-gate half carry))))
        (cons sum (adder (cdr as) (cdr bs) next)))))

(define (multiplier as bs ground)
  (let loop ((bs bs) (upper (map (lambda (a) ground) as)))
    (if (null? bs)
        upper
        (let ((sum (adder upper (map (lambda (a) (and-gate a (car bs))) as) ground)))
          (cons (car sum) (loop (cdr bs) (cdr sum)))))))

(define (make-bus width) (if (= width 0) '() (cons (make-wire) (make-bus (- width 1)))))

(define (put! bus n)
  (unless (null? bus)
    (((car bus) 'change!) (odd? n))
    (put! (cdr bus) (quotient n 2))))

(define (value-of bus)
  (if (null? bus) 0 (+ (if ((car bus) 'signal) 1 0) (* 2 (value-of (cdr bus))))))

(define (main rounds)
  (let* ((as (make-bus 8)) (bs (make-bus 8)) (product (multiplier as bs (make-wire))))
    (let loop ((n 0) (stream (samples)) (right 0) (total 0))
      (if (= n rounds)
          (for-each (lambda (x) (display x) (newline)) (list right total))
          (let* ((a (car stream))
                 (later (do ((k 0 (+ k 1)) (s stream (lazy-rest s))) ((= k 40) s)))
                 (b (car later)))
            (put! as a)
            (put! bs b)
            (settle!)
            (loop (+ n 1) (lazy-rest later) (if (= (value-of product) (* a b)) (+ right 1) right) (+ total (value-of product))))))))

(main 6000)
