; The dialect of the article: `def`, `fn`, Python's math, and zero is false.
(def circle-area (fn (r) (* pi (* r r))))
(def fact (fn (n) (if n (* n (fact (- n 1))) 1)))

(display (circle-area 10))
(newline)
(display (fact 25))
(newline)
