;;; Ports, files and the rest of the system.
;;;
;;; A port's flags are 1 for input, 2 for output, 4 for text, 8 for bytes and 16 while it is open. Its layout is the
;;; runtime's, in lisp/port.rs. The standard ports take both text and bytes.

(define %standard-input (%array:port 29 0 #f 0 #f))
(define %standard-output (%array:port 30 1 #f 0 #f))
(define %standard-error (%array:port 30 2 #f 0 #f))

(define-inline current-input-port (%parameter-lambda 'input %standard-input values))
(define-inline current-output-port (%parameter-lambda 'output %standard-output values))
(define-inline current-error-port (%parameter-lambda 'error %standard-error values))

(define-inline (port? object) (%is:port object))
(define-inline (%port-with? flags object) (and (port? object) (%int:eq (%int:and (%rust:lisp_port_flags object) flags) flags)))

(define (input-port? object) (%port-with? 1 object))
(define (output-port? object) (%port-with? 2 object))
(define (textual-port? object) (%port-with? 4 object))
(define (binary-port? object) (%port-with? 8 object))

(define-inline (%port who flags problem port) (if (%port-with? flags port) port (%fail who problem port)))
(define-inline (%input who port) (%port who 1 "expected an input port, got" port))
(define-inline (%output who port) (%port who 2 "expected an output port, got" port))
(define-inline (%text-input who port) (%port who 21 "expected an open textual input port, got" port))
(define-inline (%text-output who port) (%port who 22 "expected an open textual output port, got" port))
(define-inline (%byte-input who port) (%port who 25 "expected an open binary input port, got" port))
(define-inline (%byte-output who port) (%port who 26 "expected an open binary output port, got" port))

(define (input-port-open? port) (%port-with? 17 (%port 'input-port-open? 0 "expected a port, got" port)))
(define (output-port-open? port) (%port-with? 18 (%port 'output-port-open? 0 "expected a port, got" port)))

;;; Opening and closing

(define (open-input-string string) (%rust:lisp_open_memory 5 (%rust:lisp_encode (%string 'open-input-string string))))
(define (open-input-bytevector bytes) (%rust:lisp_open_memory 9 (%bytes 'open-input-bytevector bytes)))
(define (open-output-string) (%rust:lisp_open_memory 6 #u8()))
(define (open-output-bytevector) (%rust:lisp_open_memory 10 #u8()))

(define-inline (%written who flags problem port) (%succeeded #f who (%rust:lisp_written (%port who flags problem port))))

(define (get-output-bytevector port) (%written 'get-output-bytevector 10 "expected a binary output port, got" port))

(define (get-output-string port)
  (%succeeded #f 'get-output-string
              (%rust:lisp_decode (%written 'get-output-string 6 "expected a textual output port, got" port))))

(define-inline (%on-file who path result)
  (if (%is:unset result) (%signal 'file who (%rust:lisp_phrase (%rust:lisp_problem) ":" "") path) result))

(define (%open-file who path flags) (%on-file who path (%rust:lisp_open_file flags (%string who path))))

(define (open-input-file path) (%open-file 'open-input-file path 5))
(define (open-output-file path) (%open-file 'open-output-file path 6))
(define (open-binary-input-file path) (%open-file 'open-binary-input-file path 9))
(define (open-binary-output-file path) (%open-file 'open-binary-output-file path 10))
(define (file-exists? path) (%rust:lisp_file_exists (%string 'file-exists? path)))
(define (delete-file path) (%on-file 'delete-file path (%rust:lisp_delete_file (%string 'delete-file path))))

(define (close-port port) (%succeeded 'file 'close-port (%rust:lisp_close (%port 'close-port 0 "expected a port, got" port))))
(define (close-input-port port) (close-port (%input 'close-input-port port)))
(define (close-output-port port) (close-port (%output 'close-output-port port)))

(define (call-with-port port procedure)
  (let ((result (procedure port))) (close-port port) result))

(define (call-with-input-file path procedure) (call-with-port (open-input-file path) procedure))
(define (call-with-output-file path procedure) (call-with-port (open-output-file path) procedure))

(define (with-input-from-file path thunk)
  (call-with-input-file path (lambda (port) (parameterize ((current-input-port port)) (thunk)))))

(define (with-output-to-file path thunk)
  (call-with-output-file path (lambda (port) (parameterize ((current-output-port port)) (thunk)))))

;; A procedure whose last parameter is a port that may be left out.
(define-syntax %port-lambda
  (syntax-rules ()
    ((_ name (parameter ...) (port default) body ...)
     (case-lambda
       ((parameter ...) (name parameter ... (default)))
       ((parameter ... port) body ...)))))

;;; Input

(define-inline (eof-object) (%the:eof))
(define-inline (eof-object? object) (%is:eof object))

(define read
  (%port-lambda read () (port current-input-port) (%succeeded 'read 'read (%rust:lisp_read (%text-input 'read port)))))

(define read-char
  (%port-lambda read-char () (port current-input-port) (%rust:lisp_read_char (%text-input 'read-char port) #t)))

(define peek-char
  (%port-lambda peek-char () (port current-input-port) (%rust:lisp_read_char (%text-input 'peek-char port) #f)))

(define read-u8 (%port-lambda read-u8 () (port current-input-port) (%rust:lisp_read_byte (%byte-input 'read-u8 port) #t)))
(define peek-u8 (%port-lambda peek-u8 () (port current-input-port) (%rust:lisp_read_byte (%byte-input 'peek-u8 port) #f)))
(define read-line (%port-lambda read-line () (port current-input-port) (%rust:lisp_read_line (%text-input 'read-line port))))
(define u8-ready? (%port-lambda u8-ready? () (port current-input-port) (%rust:lisp_is_ready (%byte-input 'u8-ready? port))))

(define char-ready?
  (%port-lambda char-ready? () (port current-input-port) (%rust:lisp_is_ready (%text-input 'char-ready? port))))

(define-inline (%unless-at-end count taken)
  (if (and (%int:eq (%length taken) 0) (%int:lt 0 count)) (eof-object) taken))

(define read-string
  (%port-lambda read-string (count) (port current-input-port)
    (%unless-at-end count (%rust:lisp_read_string (%text-input 'read-string port) (%count 'read-string count)))))

(define read-bytevector
  (%port-lambda read-bytevector (count) (port current-input-port)
    (%unless-at-end count (%rust:lisp_read_bytes (%byte-input 'read-bytevector port) (%count 'read-bytevector count)))))

;; A procedure of a sequence, and optionally a port and a range in the sequence.
(define-syntax %transfer-lambda
  (syntax-rules ()
    ((_ name (check sequence) (port default) (start end) body ...)
     (case-lambda
       ((sequence) (name sequence (default)))
       ((sequence port) (name sequence port 0))
       ((sequence port start) (name sequence port start (%length (check 'name sequence))))
       ((sequence port start end)
        (%check-range 'name start end (%length (check 'name sequence)))
        body ...)))))

(define read-bytevector!
  (%transfer-lambda read-bytevector! (%bytes target) (port current-input-port) (start end)
    (let ((taken (read-bytevector (%int:sub end start) port)))
      (cond ((eof-object? taken) taken)
            (else (bytevector-copy! target start taken) (%length taken))))))

;;; Output

;; The runtime takes the style from the name of the procedure.
(define (%print who object port) (%succeeded 'file who (%rust:lisp_print (%text-output who port) object who)))

(define-inline display (%port-lambda display (object) (port current-output-port) (%print 'display object port)))
(define-inline write (%port-lambda write (object) (port current-output-port) (%print 'write object port)))
(define-inline newline (%port-lambda newline () (port current-output-port) (%print 'newline #\newline port)))
(define write-shared (%port-lambda write-shared (object) (port current-output-port) (%print 'write-shared object port)))
(define write-simple (%port-lambda write-simple (object) (port current-output-port) (%print 'write-simple object port)))

(define write-char
  (%port-lambda write-char (char) (port current-output-port) (%print 'write-char (%char 'write-char char) port)))

(define write-string
  (%transfer-lambda write-string (%string string) (port current-output-port) (start end)
    (%print 'write-string (if (%int:eq (%int:sub end start) (%length string)) string (substring string start end)) port)))

(define-inline (%write-bytes who bytes port) (%succeeded 'file who (%rust:lisp_write_bytes (%byte-output who port) bytes)))

(define write-u8
  (%port-lambda write-u8 (byte) (port current-output-port) (%write-bytes 'write-u8 (%new:bytes 1 (%byte 'write-u8 byte)) port)))

(define write-bytevector
  (%transfer-lambda write-bytevector (%bytes bytes) (port current-output-port) (start end)
    (%write-bytes 'write-bytevector (bytevector-copy bytes start end) port)))

(define flush-output-port
  (%port-lambda flush-output-port () (port current-output-port)
    (%succeeded 'file 'flush-output-port (%rust:lisp_flush (%output 'flush-output-port port)))))

;;; The system

(define (%words list)
  (let loop ((index 0))
    (let ((word (%rust:lisp_word list index)))
      (if word (cons word (loop (%int:add index 1))) '()))))

(define (features) (map string->symbol (%words 'features)))
(define (command-line) (cons (string-copy (%program-name)) (%words 'arguments)))

(define (get-environment-variables)
  (let loop ((words (%words 'environment)))
    (if (null? words) '() (cons (cons (car words) (cadr words)) (loop (cddr words))))))

(define (get-environment-variable name)
  (cond ((assoc (%string 'get-environment-variable name) (get-environment-variables)) => cdr) (else #f)))

(define (exit . status)
  (when %winders (%rewind #f))
  (%apply emergency-exit status))

(define emergency-exit
  (case-lambda
    (() (%rust:exit 0))
    ((status) (%rust:exit (cond ((exact-integer? status) (modulo status 256)) (status 0) (else 1))))))

(define (current-second) (%rust:lisp_seconds))
(define (current-jiffy) (%rust:lisp_microseconds))
(define (jiffies-per-second) 1000000)
