;; Standard input, as data, characters and lines.
(define (show . items) (write items) (newline))
(let* ((datum (read)) (next (peek-char)) (rest (read-line)) (letter (peek-char)) (word (read-string 3)))
  (show datum next rest letter word (read-line) (read-line) (read-line)))
