;;; Characters and strings.

(define-inline (char? object) (%is:char object))
(define-inline (%code who char) (%payload (%char who char)))
(define-inline (char->integer char) (%code 'char->integer char))

(define-inline (integer->char code)
  (if (and (%is:int code) (%int:below code #x110000) (not (%int:below (%int:sub code #xd800) #x800)))
      (%int->char code)
      (%fail 'integer->char "there is no character with the code" code)))

(define-inline char=? (%comparison char=? (a b) (eq? (%char 'char=? a) (%char 'char=? b))))
(define-inline char<? (%comparison char<? (a b) (%int:lt (%code 'char<? a) (%code 'char<? b))))
(define-inline char>? (%comparison char>? (a b) (%int:lt (%code 'char>? b) (%code 'char>? a))))
(define-inline char<=? (%comparison char<=? (a b) (%int:le (%code 'char<=? a) (%code 'char<=? b))))
(define-inline char>=? (%comparison char>=? (a b) (%int:le (%code 'char>=? b) (%code 'char>=? a))))

(define char-ci=? (%comparison char-ci=? (a b) (char=? (char-foldcase a) (char-foldcase b))))
(define char-ci<? (%comparison char-ci<? (a b) (char<? (char-foldcase a) (char-foldcase b))))
(define char-ci>? (%comparison char-ci>? (a b) (char>? (char-foldcase a) (char-foldcase b))))
(define char-ci<=? (%comparison char-ci<=? (a b) (char<=? (char-foldcase a) (char-foldcase b))))
(define char-ci>=? (%comparison char-ci>=? (a b) (char>=? (char-foldcase a) (char-foldcase b))))

;;; ASCII is decided in line, and the rest of Unicode by the runtime.

(define-syntax %by-code
  (syntax-rules ()
    ((_ who char (code) ascii unicode) (let ((code (%code 'who char))) (if (%int:lt code 128) ascii unicode)))))

(define-inline (%among? code first count) (%int:below (%int:sub code (%payload first)) count))

(define-inline (char-alphabetic? char)
  (%by-code char-alphabetic? char (code) (%among? (%int:or code 32) #\a 26) (%rust:lisp_character_has 'alphabetic char)))

(define-inline (char-upper-case? char)
  (%by-code char-upper-case? char (code) (%among? code #\A 26) (%rust:lisp_character_has 'upper char)))

(define-inline (char-lower-case? char)
  (%by-code char-lower-case? char (code) (%among? code #\a 26) (%rust:lisp_character_has 'lower char)))

(define-inline (char-whitespace? char)
  (%by-code char-whitespace? char (code)
    (or (%int:eq code 32) (%among? code #\tab 5))
    (%rust:lisp_character_has 'whitespace char)))

(define-inline (char-numeric? char)
  (%by-code char-numeric? char (code) (%among? code #\0 10) (%is:int (%rust:lisp_digit_value char))))

(define-inline (digit-value char)
  (%by-code digit-value char (code) (and (%among? code #\0 10) (%int:sub code 48)) (%rust:lisp_digit_value char)))

(define-syntax %change-case
  (syntax-rules ()
    ((_ who char first case)
     (%by-code who char (code)
       (if (%among? code first 26) (%int->char (%int:xor code 32)) char)
       (%rust:lisp_character_case 'case char)))))

(define-inline (char-upcase char) (%change-case char-upcase char #\a upper))
(define-inline (char-downcase char) (%change-case char-downcase char #\A lower))
(define-inline (char-foldcase char) (%change-case char-foldcase char #\A folded))

;;; Strings

(define-inline (string? object) (%is:string object))
(define-inline (string-length string) (%length (%string 'string-length string)))
(define-inline (%char-at string index) (%int->char (%ref:string string index)))

(define-inline (string-ref string index)
  (%char-at string (%index 'string-ref index (%length (%string 'string-ref string)))))

(define-inline (string-set! string index char)
  (%set:string string (%index 'string-set! index (%length (%string 'string-set! string))) (%code 'string-set! char)))

(define-inline make-string
  (case-lambda
    ((count) (make-string count #\space))
    ((count char) (%new:string (%count 'make-string count) (%code 'make-string char)))))

(define-inline string
  (case-lambda
    ((char) (%new:string 1 (%code 'string char)))
    (chars (%list->string 'string chars))))

(define-inline (list->string chars) (%list->string 'list->string chars))

(define (%list->string who chars)
  (let ((string (%new:string (%list-length who chars) 0)))
    (do ((rest chars (%cdr rest)) (index 0 (%int:add index 1))) ((not (pair? rest)) string)
      (%set:string string index (%code who (%car rest))))))

(define string->list
  (%range-lambda string->list (string) (%string string start end) (%tabulate-list (index start end) (%char-at string index))))

(define-syntax %tabulate-list
  (syntax-rules ()
    ((_ (index start end) item)
     (do ((index (%int:sub end 1) (%int:sub index 1)) (list '() (cons item list))) ((%int:lt index start) list)))))

;; A copy of part of a string or a bytevector, in an array that `new` makes.
(define-syntax %raw-slice
  (syntax-rules ()
    ((_ new source start end)
     (let ((copy (new (%int:sub end start) 0))) (%rust:lisp_copy_raw copy 0 source start end) copy))))

(define substring (%range-lambda substring (string) (%string string start end) (%raw-slice %new:string string start end)))
(define string-copy (%range-lambda string-copy (string) (%string string start end) (%raw-slice %new:string string start end)))

(define-inline (%check-room who target at start end)
  (%check-range who at (%length target) (%length target))
  (when (%int:lt (%int:sub (%length target) at) (%int:sub end start))
    (%fail who "there is no room for the copy at the index" at)))

(define string-copy!
  (%range-lambda string-copy! (target at source) (%string source start end)
    (%check-room 'string-copy! (%string 'string-copy! target) at start end)
    (%rust:lisp_copy_raw target at source start end)))

(define string-fill!
  (%range-lambda string-fill! (string char) (%string string start end)
    (%for (index start end) (%set:string string index (%code 'string-fill! char)))))

(define (string-append . strings)
  (do ((rest strings (%cdr rest))) ((not (pair? rest)) (%rust:lisp_join_strings strings))
    (%string 'string-append (%car rest))))

(define-inline (%string-order who a b) (%rust:lisp_compare_strings (%string who a) (%string who b)))

(define-inline string=?
  (%comparison string=? (a b)
    (and (%int:eq (%length (%string 'string=? a)) (%length (%string 'string=? b)))
         (%int:eq (%rust:lisp_compare_strings a b) 0))))

(define-inline string<? (%comparison string<? (a b) (%int:lt (%string-order 'string<? a b) 0)))
(define-inline string>? (%comparison string>? (a b) (%int:lt 0 (%string-order 'string>? a b))))
(define-inline string<=? (%comparison string<=? (a b) (%int:le (%string-order 'string<=? a b) 0)))
(define-inline string>=? (%comparison string>=? (a b) (%int:le 0 (%string-order 'string>=? a b))))

(define (string-upcase string) (%rust:lisp_string_case 'upper (%string 'string-upcase string)))
(define (string-downcase string) (%rust:lisp_string_case 'lower (%string 'string-downcase string)))
(define (string-foldcase string) (%rust:lisp_string_case 'folded (%string 'string-foldcase string)))

(define string-ci=? (%comparison string-ci=? (a b) (string=? (string-foldcase a) (string-foldcase b))))
(define string-ci<? (%comparison string-ci<? (a b) (string<? (string-foldcase a) (string-foldcase b))))
(define string-ci>? (%comparison string-ci>? (a b) (string>? (string-foldcase a) (string-foldcase b))))
(define string-ci<=? (%comparison string-ci<=? (a b) (string<=? (string-foldcase a) (string-foldcase b))))
(define string-ci>=? (%comparison string-ci>=? (a b) (string>=? (string-foldcase a) (string-foldcase b))))

(define string-map
  (case-lambda
    ((procedure string) (%list->string 'string-map (map procedure (string->list (%string 'string-map string)))))
    ((procedure string . strings)
     (%list->string 'string-map (%apply map (cons procedure (map string->list (cons string strings))))))))

(define string-for-each
  (case-lambda
    ((procedure string)
     (%for (index 0 (%length (%string 'string-for-each string))) (procedure (%char-at string index))))
    ((procedure string . strings) (%apply for-each (cons procedure (map string->list (cons string strings)))))))
