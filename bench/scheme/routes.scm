;; Shortest routes across a generated city: mutable structures, a binary heap made
;; of closures, and a hash table with string keys that is written in Scheme.

(define seed 31337)
(define (next-random! limit)
  (set! seed (modulo (* seed 16807) 2147483647))
  (modulo seed limit))

(define (string-code text)
  (let loop ((i 0) (code 5381))
    (if (= i (string-length text))
        code
        (loop (+ i 1) (modulo (+ (* code 33) (char->integer (string-ref text i))) 16777213)))))

(define (make-table size) (make-vector size '()))
(define (bucket-of table key) (modulo (string-code key) (vector-length table)))

(define (table-intern! table key make)
  (let* ((index (bucket-of table key))
         (found (assoc key (vector-ref table index))))
    (if found
        (cdr found)
        (let ((value (make key)))
          (vector-set! table index (cons (cons key value) (vector-ref table index)))
          value))))

;; A junction is #(name roads distance previous visit); a road is (length . junction).
(define (make-junction name) (vector name '() 0 #f -1))
(define (junction-name j) (vector-ref j 0))
(define (junction-roads j) (vector-ref j 1))
(define (junction-distance j) (vector-ref j 2))
(define (junction-previous j) (vector-ref j 3))
(define (junction-visit j) (vector-ref j 4))

(define (reach! j distance previous visit)
  (vector-set! j 2 distance)
  (vector-set! j 3 previous)
  (vector-set! j 4 visit))

(define junctions (make-table 4099))

(define (junction-at street avenue)
  (table-intern! junctions
                 (string-append "street " (number->string street) " avenue " (number->string avenue))
                 make-junction))

(define (connect! a b length)
  (vector-set! a 1 (cons (cons length b) (junction-roads a)))
  (vector-set! b 1 (cons (cons length a) (junction-roads b))))

(define side 110)

(define (build-city!)
  (do ((street 0 (+ street 1))) ((= street side))
    (do ((avenue 0 (+ avenue 1))) ((= avenue side))
      (let ((here (junction-at street avenue)))
        (when (> street 0) (connect! here (junction-at (- street 1) avenue) (+ 10 (next-random! 90))))
        (when (> avenue 0) (connect! here (junction-at street (- avenue 1)) (+ 10 (next-random! 90))))))))

;; A queue of (priority . item), smallest first, as a pair of procedures.
(define (make-queue)
  (let ((items (make-vector 16 #f)) (count 0))
    (define (before? i j) (< (car (vector-ref items i)) (car (vector-ref items j))))
    (define (swap! i j)
      (let ((held (vector-ref items i)))
        (vector-set! items i (vector-ref items j))
        (vector-set! items j held)))
    (define (grow!)
      (let ((larger (make-vector (* 2 count) #f)))
        (do ((i 0 (+ i 1))) ((= i count)) (vector-set! larger i (vector-ref items i)))
        (set! items larger)))
    (define (push! priority item)
      (when (= count (vector-length items)) (grow!))
      (vector-set! items count (cons priority item))
      (let rise ((i count))
        (let ((parent (quotient (- i 1) 2)))
          (when (and (> i 0) (before? i parent)) (swap! i parent) (rise parent))))
      (set! count (+ count 1)))
    (define (pop!)
      (and (> count 0)
           (let ((first (vector-ref items 0)))
             (set! count (- count 1))
             (swap! 0 count)
             (let sink ((i 0))
               (let* ((left (+ (* 2 i) 1))
                      (child (if (and (< (+ left 1) count) (before? (+ left 1) left)) (+ left 1) left)))
                 (when (and (< child count) (before? child i)) (swap! i child) (sink child))))
             first)))
    (values push! pop!)))

(define (find-route from to visit)
  (let-values (((push! pop!) (make-queue)))
    (reach! from 0 #f visit)
    (push! 0 from)
    (let search ()
      (let* ((entry (pop!)) (distance (car entry)) (here (cdr entry)))
        (cond ((eq? here to)
               (do ((j to (junction-previous j)) (route '() (cons j route))) ((not j) route)))
              ((> distance (junction-distance here)) (search))
              (else
               (for-each (lambda (road)
                           (let ((there (cdr road)) (total (+ distance (car road))))
                             (when (or (not (= (junction-visit there) visit)) (< total (junction-distance there)))
                               (reach! there total here visit)
                               (push! total there))))
                         (junction-roads here))
               (search)))))))

(define (random-junction)
  (let* ((street (next-random! side)) (avenue (next-random! side)))
    (junction-at street avenue)))

(define (main trips)
  (build-city!)
  (let loop ((trip 0) (driven 0) (checksum 0))
    (if (= trip trips)
        (for-each (lambda (x) (display x) (newline)) (list driven checksum))
        (let* ((from (random-junction)) (to (random-junction)) (route (find-route from to trip)))
          (loop (+ trip 1)
                (+ driven (junction-distance to))
                (modulo (apply + (* checksum 31) (map (lambda (j) (string-code (junction-name j))) route))
                        1000000007))))))

(main 300)
