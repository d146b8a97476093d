;;; Vectors and bytevectors.

(define-inline (vector? object) (%is:vector object))
(define-inline (vector-length vector) (%length (%vector 'vector-length vector)))

(define-inline (vector-ref vector index)
  (%ref:vector vector (%index 'vector-ref index (%length (%vector 'vector-ref vector)))))

(define-inline (vector-set! vector index value)
  (%set:vector vector (%index 'vector-set! index (%length (%vector 'vector-set! vector))) value))

(define-inline make-vector
  (case-lambda
    ((count) (make-vector count 0))
    ((count fill) (%new:vector (%count 'make-vector count) fill))))

;; The compiler makes the vector directly where it can see the call.
(define (vector . items) (list->vector items))

(define (list->vector items)
  (let ((count (%list-length 'list->vector items)))
    (if (pair? items)
        (let ((vector (%new:vector count (%car items))))
          (do ((rest items (%cdr rest)) (index 0 (%int:add index 1))) ((not (pair? rest)) vector)
            (%set:vector vector index (%car rest))))
        (%array:vector))))

;; The first element is the fill, so that the optimizer sees no other kind of value go in.
(define-syntax %tabulate-vector
  (syntax-rules ()
    ((_ (index start end) item)
     (if (%int:lt start end)
         (let ((result (%new:vector (%int:sub end start) (let ((index start)) item))))
           (%for (index (%int:add start 1) end) (%set:vector result (%int:sub index start) item))
           result)
         (%array:vector)))))

(define vector->list
  (%range-lambda vector->list (vector) (%vector vector start end) (%tabulate-list (index start end) (%ref:vector vector index))))

(define vector-copy
  (%range-lambda vector-copy (vector) (%vector vector start end) (%tabulate-vector (index start end) (%ref:vector vector index))))

(define string->vector
  (%range-lambda string->vector (string) (%string string start end) (%tabulate-vector (index start end) (%char-at string index))))

(define vector->string
  (%range-lambda vector->string (vector) (%vector vector start end)
    (%list->string 'vector->string (vector->list vector start end))))

(define vector-fill!
  (%range-lambda vector-fill! (vector value) (%vector vector start end) (%for (index start end) (%set:vector vector index value))))

(define vector-copy!
  (%range-lambda vector-copy! (target at source) (%vector source start end)
    (%check-room 'vector-copy! (%vector 'vector-copy! target) at start end)
    (let ((shift (%int:sub at start)))
      ;; Within one vector, an element must be read before it is overwritten.
      (if (%int:le shift 0)
          (%for (index start end) (%set:vector target (%int:add index shift) (%ref:vector source index)))
          (do ((index (%int:sub end 1) (%int:sub index 1))) ((%int:lt index start))
            (%set:vector target (%int:add index shift) (%ref:vector source index)))))))

(define-syntax %concatenate
  (syntax-rules ()
    ((_ who check new copy! parts)
     (let ((whole (new (fold (lambda (part sum) (%int:add sum (%length (check 'who part)))) 0 parts) 0)))
       (fold (lambda (part at) (copy! whole at part) (%int:add at (%length (check 'who part)))) 0 parts)
       whole))))

(define (vector-append . vectors) (%concatenate vector-append %vector %new:vector vector-copy! vectors))

(define vector-map
  (case-lambda
    ((procedure vector)
     (let ((count (%length (%vector 'vector-map vector))))
       (if (%reenters?)
           (list->vector (map procedure (vector->list vector)))
           (%tabulate-vector (index 0 count) (procedure (%ref:vector vector index))))))
    ((procedure vector . vectors) (list->vector (%apply map (cons procedure (map vector->list (cons vector vectors))))))))

(define vector-for-each
  (case-lambda
    ((procedure vector)
     (%for (index 0 (%length (%vector 'vector-for-each vector))) (procedure (%ref:vector vector index))))
    ((procedure vector . vectors)
     (let ((vectors (cons vector vectors)))
       (%for (index 0 (%apply min (map vector-length vectors)))
         (%apply procedure (map (lambda (vector) (vector-ref vector index)) vectors)))))))

;;; Bytevectors

(define-inline (bytevector? object) (%is:bytes object))
(define-inline (bytevector-length bytes) (%length (%bytes 'bytevector-length bytes)))

(define-inline (bytevector-u8-ref bytes index)
  (%ref:bytes bytes (%index 'bytevector-u8-ref index (%length (%bytes 'bytevector-u8-ref bytes)))))

(define-inline (bytevector-u8-set! bytes index byte)
  (%set:bytes bytes
              (%index 'bytevector-u8-set! index (%length (%bytes 'bytevector-u8-set! bytes)))
              (%byte 'bytevector-u8-set! byte)))

(define-inline make-bytevector
  (case-lambda
    ((count) (make-bytevector count 0))
    ((count byte) (%new:bytes (%count 'make-bytevector count) (%byte 'make-bytevector byte)))))

(define (bytevector . items)
  (let ((bytes (%new:bytes (length items) 0)))
    (do ((rest items (%cdr rest)) (index 0 (%int:add index 1))) ((not (pair? rest)) bytes)
      (%set:bytes bytes index (%byte 'bytevector (%car rest))))))

(define bytevector-copy
  (%range-lambda bytevector-copy (bytes) (%bytes bytes start end) (%raw-slice %new:bytes bytes start end)))

(define bytevector-copy!
  (%range-lambda bytevector-copy! (target at source) (%bytes source start end)
    (%check-room 'bytevector-copy! (%bytes 'bytevector-copy! target) at start end)
    (%rust:lisp_copy_raw target at source start end)))

(define (bytevector-append . parts) (%concatenate bytevector-append %bytes %new:bytes bytevector-copy! parts))

(define utf8->string
  (%range-lambda utf8->string (bytes) (%bytes bytes start end)
    (%succeeded #f 'utf8->string (%rust:lisp_decode (bytevector-copy bytes start end)))))

(define string->utf8
  (%range-lambda string->utf8 (string) (%string string start end) (%rust:lisp_encode (substring string start end))))
