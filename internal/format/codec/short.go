package codec

// Short is the most bytes that CopyShort copies. Buffers that it works on need this much room past their end.
const Short = 32

// CopyShort copies Short bytes. Most values are shorter, and copying too much, to overwrite it
// next, is several times faster than copying an exact number of bytes.
func CopyShort(dst, src []byte) {
	d, s := (*[Short]byte)(dst[:Short]), (*[Short]byte)(src[:Short])
	*(*[16]byte)(d[:16]) = *(*[16]byte)(s[:16])
	*(*[16]byte)(d[16:]) = *(*[16]byte)(s[16:])
}
