; Where the article's interpreter fails, Scheme's meaning holds, with the article's truth.
(define (show . items) (display items) (newline))
(show (+ 1 2 3) (- 5) (cons 1 2) (if 0 1) (< 1 2 3) ((fn all all) 1 2) (+ 1/2 1/3) "text" #t)
(show (or 0 '() 7) (and 1 0.0 2) (cond (0 'zero) ('() 'empty) (else 'neither)) (filter (fn (x) x) '(0 1 () 2)))
(show (car 'abc) (cdr 'abc) (+ 'ab 'c) (* 2 'ab) (max 'hello) (apply list 'xyz) (= nan nan))
(show (frexp 8) (modf -2.5) (gamma 5) (ulp 1) (dist '(0 0) '(3 4)) car (fn (x) x))
