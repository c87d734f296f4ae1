package resp

// The replies that only scripts give.

// Bool writes a boolean.
func (w *Writer) Bool(b bool) {
	switch {
	case !w.RESP3:
		w.Bit(b)
	case b:
		w.line('#', "t")
	default:
		w.line('#', "f")
	}
}

// BigNumber writes an integer of any size.
func (w *Writer) BigNumber(digits string) {
	if w.RESP3 {
		w.line('(', digits)
	} else {
		w.Bulk(digits)
	}
}

// Verbatim is Text with another format than txt, of three letters.
func (w *Writer) Verbatim(format, s string) {
	if w.Text(s); w.RESP3 {
		written := w.Buf[len(w.Buf)-len(s)-len("txt:\r\n"):]
		copy(written[:len("txt")], format+"   ")
	}
}
