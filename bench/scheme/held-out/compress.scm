;; Huffman and dictionary coding of generated prose, there and back: characters,
;; strings, association lists, sorting by insertion, and lists of bits.

(define seed 1861)
(define (next-random! limit)
  (set! seed (modulo (* seed 16807) 2147483647))
  (modulo seed limit))

(define syllables '#("ka" "ren" "to" "mi" "shu" "lor" "an" "e" "vi" "dos" "qua" "ny" "ph" "ul" "wex"))

(define (random-word)
  (do ((n (+ 1 (next-random! 3)) (- n 1))
       (word "" (string-append word (vector-ref syllables (next-random! (+ 1 (next-random! 15)))))))
      ((= n 0) word)))

(define (random-text words)
  (do ((n 0 (+ n 1))
       (parts '() (let ((word (random-word))) (cons word (cons (if (zero? (next-random! 9)) ".\n" " ") parts)))))
      ((= n words) (apply string-append parts))))

(define (frequencies text)
  (let ((counts (make-vector 128 0)))
    (string-for-each (lambda (c) (let ((i (char->integer c))) (vector-set! counts i (+ 1 (vector-ref counts i))))) text)
    (do ((i 0 (+ i 1))
         (leaves '() (if (zero? (vector-ref counts i)) leaves (insert (cons (vector-ref counts i) (integer->char i)) leaves))))
        ((= i 128) leaves))))

(define (insert tree trees)
  (if (or (null? trees) (< (car tree) (caar trees)))
      (cons tree trees)
      (cons (car trees) (insert tree (cdr trees)))))

;; A tree is a character or (left . right).
(define (huffman-tree weighted)
  (if (null? (cdr weighted))
      (cdar weighted)
      (let ((a (car weighted)) (b (cadr weighted)))
        (huffman-tree (insert (cons (+ (car a) (car b)) (cons (cdr a) (cdr b))) (cddr weighted))))))

(define (code-table tree path)
  (if (char? tree)
      (list (cons tree (reverse path)))
      (append (code-table (car tree) (cons 0 path)) (code-table (cdr tree) (cons 1 path)))))

(define (encode text table)
  (let loop ((i (- (string-length text) 1)) (bits '()))
    (if (< i 0) bits (loop (- i 1) (append (cdr (assv (string-ref text i) table)) bits)))))

(define (decode bits tree)
  (let loop ((bits bits) (at tree) (chars '()))
    (cond ((char? at) (loop bits tree (cons at chars)))
          ((null? bits) (list->string (reverse chars)))
          (else (loop (cdr bits) (if (eqv? (car bits) 0) (car at) (cdr at)) chars)))))

;; Each phrase is an earlier phrase and one more character. A node is (number . children).
(define (phrases text)
  (let ((root (list 0)))
    (let loop ((i 0) (node root) (count 1) (output '()))
      (if (= i (string-length text))
          (reverse (cons (cons (car node) #f) output))
          (let* ((c (string-ref text i)) (child (assv c (cdr node))))
            (cond (child (loop (+ i 1) (cdr child) count output))
                  (else (set-cdr! node (cons (list c count) (cdr node)))
                        (loop (+ i 1) root (+ count 1) (cons (cons (car node) c) output)))))))))

(define (join-phrases codes)
  (let ((known (make-vector (+ 1 (length codes)) "")))
    (do ((codes codes (cdr codes)) (n 1 (+ n 1))) ((null? codes) (apply string-append (vector->list known)))
      (let ((start (vector-ref known (caar codes))) (c (cdar codes)))
        (vector-set! known n (if c (string-append start (string c)) start))))))

(define (main texts)
  (let loop ((n 0) (bit-count 0) (phrase-count 0) (intact 0))
    (if (= n texts)
        (for-each (lambda (x) (display x) (newline)) (list bit-count phrase-count intact))
        (let* ((text (random-text 2500))
               (tree (huffman-tree (frequencies text)))
               (bits (encode text (code-table tree '())))
               (codes (phrases text)))
          (loop (+ n 1)
                (+ bit-count (length bits))
                (+ phrase-count (length codes))
                (if (string=? text (decode bits tree) (join-phrases codes)) (+ intact 1) intact))))))

(main 250)
