// The interface between text.go and the files text.c and annotations.c. The conventions of mupdf.h apply.
// Coordinates are in points from the top left corner of the page, as a viewer shows it.

#pragma once

#include "mupdf.h"

typedef struct { float x0, y0, x1, y1; } mu_box;

// mu_glyph has the fields of layout.Glyph. is_continuation marks the later characters of a ligature.
typedef struct {
	float x, y, advance, size;
	int character;
	short angle;
	char is_vertical, is_invisible, is_continuation;
} mu_glyph;

// mu_replacement is the ActualText of the glyphs from index start up to index end.
typedef struct { int start, end; char *text; } mu_replacement;

// The values of mu_shape.kind are those of layout.ShapeKind.
enum { MU_RULE, MU_OUTLINE, MU_FILL, MU_MARK };
typedef struct { mu_box box; int kind, is_round; } mu_shape;

enum { MU_LINK, MU_COMMENT, MU_MARKUP, MU_DELETION, MU_FIELD, MU_CHECKBOX, MU_RADIO_BUTTON, MU_ATTACHMENT };
// mu_annotation is one box of an annotation. is_continuation marks its later boxes. label is an author or a field name.
// The strings belong to the document.
typedef struct { mu_box box; int kind, is_continuation, is_checked; const char *text, *label; } mu_annotation;

typedef struct { void *items; int count, capacity; } mu_array;

// mu_content is the content of one page. The caller zeroes it, and frees it with mu_free_content, even after an error.
typedef struct {
	mu_box box;
	mu_array glyphs, replacements, shapes, annotations;
	float image_area; // measured only if the page has few glyphs
	// The following fields describe the document, and are set only for its first page.
	int is_portfolio, is_xfa_form;
	mu_array xfa_data; // bytes of XML
} mu_content;

// mu_read_content fills content from the loaded page, which has the zero-based index.
const char *mu_read_content(mu_document *d, int index, mu_content *content);
void mu_free_content(mu_content *content);

// The following functions are shared by the C files, and throw MuPDF errors.

// mu_append adds count uninitialized items of item_size bytes to array, and returns the first.
void *mu_append(void *ctx, mu_array *array, int count, int item_size);
// mu_read_annotations adds the annotations and form fields of page to content, or runs their appearances through device.
void mu_read_annotations(void *ctx, void *page, void *device, mu_content *content);
// mu_read_catalog adds the embedded files and the XFA form of doc to content.
void mu_read_catalog(void *ctx, void *doc, mu_content *content);
