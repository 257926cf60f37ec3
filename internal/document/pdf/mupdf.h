// The interface between mupdf.go and MuPDF.
//
// A function that returns const char * returns NULL on success, and otherwise an error message.
// After an error, the next call for the document must be mu_load_page.

#pragma once

#include <stdint.h>

// mu_document is an open PDF. Only one thread at a time may use it, but several documents may read the same file.
typedef struct mu_document mu_document;

typedef struct { int page_count, is_locked, encryption_version, is_repaired; } mu_document_info;

// mu_region is a part of a page, in fractions of the width and height of the page.
typedef struct { float left, top, width, height; } mu_region;

// mu_face is one face of a font file. MuPDF does not copy or free data, which must outlive every font that is opened from it.
typedef struct { const unsigned char *data; int size, index; } mu_face;
// mu_font is a face that one document has opened.
typedef struct mu_font mu_font;

// mu_new_document returns NULL unless the library has the version that fitz.h declares. The Go callbacks receive go_handle.
mu_document *mu_new_document(uintptr_t go_handle);
// mu_open_document opens the PDF of size bytes that goReadInput supplies, and fills info.
const char *mu_open_document(mu_document *d, const char *password, int64_t size, mu_document_info *info);
// mu_load_page loads the page at the zero-based index, and stores its size in points in width and height.
const char *mu_load_page(mu_document *d, int index, float *width, float *height);
// mu_render_page renders region of the loaded page into rgb, scaled to width by height pixels.
const char *mu_render_page(mu_document *d, unsigned char *rgb, int width, int height, mu_region region);
// mu_new_font returns NULL if face is not a valid font. mu_drop_font and mu_has_glyph accept a NULL font.
mu_font *mu_new_font(mu_document *d, mu_face face);
void mu_drop_font(mu_document *d, mu_font *font);
// mu_has_glyph reports whether font has a glyph for character.
int mu_has_glyph(mu_document *d, mu_font *font, int character);
