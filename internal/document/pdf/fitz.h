// The declarations of MuPDF that the C files share, for the calls that go-fitz does not provide. go-fitz supplies the static
// library, but cgo cannot include another module's headers. This file therefore repeats the declarations that it needs,
// including the layouts of private structs.
// fz_new_context_imp fails unless the library has MUPDF_VERSION, so outdated declarations are never used.
//
// To upgrade go-fitz and MuPDF:
//
//  1. Run `go get github.com/gen2brain/go-fitz@VERSION`. If MuPDF changed, TestMuPDFVersionMatchesDeclarations fails.
//  2. Find the new headers in include/mupdf/fitz, below `go list -m -f '{{.Dir}}' github.com/gen2brain/go-fitz`.
//  3. Compare each type here and in the C files with the header, field by field. The compiler cannot detect a mismatch, which corrupts memory.
//
//       rect, matrix                        fz_rect, fz_matrix                     geometry.h
//       locks, FZ_LOCK_FREETYPE             fz_locks_context, FZ_LOCK_FREETYPE     context.h
//       stream                              fz_stream                              stream.h
//       text_item, text_span, text_object   fz_text_item, fz_text_span, fz_text    text.h
//       font_prefix                         fz_font, up to use_glyph_bbox          font.h
//       color_params                        fz_color_params                        color.h
//       device_prefix                       fz_device, its leading fields          device.h
//       storable, key_storable              fz_storable, fz_key_storable           store.h
//       colorspace_prefix                   fz_colorspace                          color.h
//       image_object                        fz_image                               image.h
//       pixmap_prefix                       fz_pixmap, up to samples               pixmap.h
//       compressed_buffer                   fz_compressed_buffer                   compressed-buffer.h
//       base_device (text.c)                fz_device                              device.h
//       path_walker (text.c)                fz_path_walker                         path.h
//       link_prefix (annotations.c)         fz_link, up to uri                     link.h
//       the types of color.c                see that file
//
//  4. Compare each function declaration and callback signature, and compare SAVE_CONTEXT and TRY with fz_setjmp in system.h
//     and fz_try in context.h. go-fitz omits the headers for the pdf_* functions and PDF_* constants: use
//     include/mupdf/pdf in the MuPDF source of the same version.
//  5. In that source, check that the warning texts still exist that handleWarning in mupdf.go and handleFontWarning in
//     fallbackfont.go match. Also check the FZ_ADOBE_* values in font.h against the type script in fonts.go.
//  6. Only then set MUPDF_VERSION to FZ_VERSION from version.h. Run this package's tests, and the end-to-end tests
//     with CJK fonts installed.

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "_cgo_export.h"

#define MUPDF_VERSION "1.28.0"
#define CACHE_BYTES (16 << 20)

typedef struct { float x0, y0, x1, y1; } rect;
typedef struct { float a, b, c, d, e, f; } matrix;
typedef struct { void *user; void (*lock)(void *, int), (*unlock)(void *, int); } locks;
typedef struct {
	int refs, error, eof, progressive;
	int64_t pos;
	int avail, bits;
	unsigned char *rp, *wp;
	void *state, *next, *drop, *seek;
} stream;
typedef struct { float x, y, advance; int glyph, character, code; } text_item;
typedef struct { // the leading fields of fz_font
	int refs;
	char name[32], family[32];
	void *buffer;
	unsigned mono : 1, serif : 1, bold : 1, italic : 1, substitute : 1;
	void *face, *shaper[2];
	matrix type3_matrix;
	void *type3[8];
	int type3_loading;
	rect box;
	float ascender, descender;
	int ascender_source, glyph_count;
	void *glyph_boxes;
	int use_glyph_boxes;
} font_prefix;
typedef struct text_span {
	font_prefix *font;
	matrix transform;
	unsigned vertical : 1, level : 7, direction : 2, language : 15;
	int len, cap;
	text_item *items;
	struct text_span *next;
} text_span;
typedef struct { int refs; text_span *head, *tail; } text_object;
typedef struct { uint8_t intent, black_point, overprint, mode; } color_params;
typedef struct { int refs; void *drop, *droppable; } storable;
typedef struct { storable storable; short key_refs; } key_storable;
typedef struct colorspace_prefix { // the leading fields of fz_colorspace
	key_storable header;
	int type, flags, channel_count;
	void *name;
	union {
		struct { void *buffer; unsigned char md5[16]; void *profile; } icc;
		struct { struct colorspace_prefix *base; int max_index; unsigned char *palette; } indexed;
	};
} colorspace_prefix;
typedef struct image_object image_object;
typedef struct { // the leading fields of fz_device
	int refs, hints, flags;
	void *close, *drop, *paths[4];
	void (*fill)(void *, void *, text_object *, matrix, void *, const float *, float, color_params);
	void (*stroke)(void *, void *, text_object *, void *, matrix, void *, const float *, float, color_params);
	void (*clip)(void *, void *, text_object *, matrix, rect);
	void (*clip_stroke)(void *, void *, text_object *, void *, matrix, rect);
	void *ignore_text, *fill_shade;
	void (*fill_image)(void *, void *, image_object *, matrix, float, color_params);
	void (*fill_stencil)(void *, void *, image_object *, matrix, void *, const float *, float, color_params);
	void *clip_stencil, *pop_clip;
	void (*begin_mask)(void *, void *, rect, int, void *, const float *, color_params);
	void *end_mask;
	void (*begin_group)(void *, void *, rect, void *, int, int, int, float);
	void (*end_group)(void *, void *);
	void *tiles[2], *render_flags;
	void (*set_default_spaces)(void *, void *, void *);
} device_prefix;
enum { FZ_COLORSPACE_RGB = 2, FZ_COLORSPACE_CMYK = 4, FZ_COLORSPACE_INDEXED = 6 };
enum { FZ_LOCK_FREETYPE = 1, PDF_WIDGET_TYPE_TEXT = 7, PDF_TX_FIELD_IS_MULTILINE = 1 << 12 };

void *fz_new_context_imp(const void *alloc, const locks *locks, size_t max_store, const char *version);
void fz_set_graphics_aa_level(void *ctx, int bits);
void fz_set_user_context(void *ctx, void *user);
void *fz_user_context(void *ctx);
void fz_set_error_callback(void *ctx, void (*callback)(void *, const char *), void *user);
void fz_set_warning_callback(void *ctx, void (*callback)(void *, const char *), void *user);
void fz_flush_warnings(void *ctx);
void *fz_push_try(void *ctx);
int fz_do_try(void *ctx);
int fz_do_catch(void *ctx);
const char *fz_convert_error(void *ctx, int *code);

void fz_install_load_system_font_funcs(void *ctx, void *named, void *cjk, void *fallback);
void *fz_new_font_from_memory(void *ctx, const char *name, const unsigned char *data, int size, int index, int use_glyph_bbox);
const unsigned char *fz_lookup_base14_font(void *ctx, const char *name, int *size);
float fz_advance_glyph(void *ctx, void *font, int glyph, int vertical);
int fz_encode_character(void *ctx, void *font, int character);
void fz_drop_font(void *ctx, void *font);
text_object *fz_new_text(void *ctx);
void fz_show_glyph(void *ctx, text_object *text, void *font, matrix transform, int glyph, int character,
	int vertical, int level, int direction, int language);
void fz_drop_text(void *ctx, text_object *text);

stream *fz_new_stream(void *ctx, void *state, void *next, void *drop);
void fz_drop_stream(void *ctx, stream *s);
void *pdf_open_document_with_stream(void *ctx, stream *s);
int pdf_was_repaired(void *ctx, void *doc);
int fz_needs_password(void *ctx, void *doc);
int fz_authenticate_password(void *ctx, void *doc, const char *password);
extern const unsigned short fz_unicode_from_pdf_doc_encoding[256];
int fz_runetochar(char *utf8, int character);
int fz_count_pages(void *ctx, void *doc);

void *pdf_trailer(void *ctx, void *doc);
void *pdf_dict_getp(void *ctx, void *dict, const char *path);
void pdf_dict_puts_drop(void *ctx, void *dict, const char *key, void *value);
void *pdf_new_int(void *ctx, int64_t value);
int pdf_to_int(void *ctx, void *object);
void *pdf_lookup_page_obj(void *ctx, void *doc, int number);
int pdf_to_bool(void *ctx, void *object);
const char *pdf_to_name(void *ctx, void *object);
int pdf_dict_len(void *ctx, void *dict);
void *pdf_dict_get_val(void *ctx, void *dict, int index);
void *pdf_page_resources(void *ctx, void *page);
int pdf_field_type(void *ctx, void *field);
int pdf_field_flags(void *ctx, void *field);
const char *pdf_field_value(void *ctx, void *field);
int pdf_array_len(void *ctx, void *array);
void *pdf_array_get(void *ctx, void *array, int index);
void pdf_array_put(void *ctx, void *array, int index, void *value);
int pdf_mark_obj(void *ctx, void *object);
void pdf_unmark_obj(void *ctx, void *object);

void *fz_load_page(void *ctx, void *doc, int number);
rect fz_bound_page(void *ctx, void *page);
void fz_run_page(void *ctx, void *page, void *device, matrix transform, void *cookie);
void fz_drop_page(void *ctx, void *page);
void *fz_device_rgb(void *ctx);
void *fz_new_pixmap_with_data(void *ctx, void *space, int w, int h, void *seps, int alpha, int stride, unsigned char *samples);
void fz_drop_pixmap(void *ctx, void *pixmap);
void *fz_new_draw_device(void *ctx, matrix transform, void *pixmap);
void fz_close_device(void *ctx, void *device);
void fz_drop_device(void *ctx, void *device);

#if defined(__APPLE__) || defined(__unix)
#define SAVE_CONTEXT(buffer) sigsetjmp(*(sigjmp_buf *)(buffer), 0)
#else
#define SAVE_CONTEXT(buffer) setjmp(*(jmp_buf *)(buffer))
#endif

// TRY runs the following statement and catches MuPDF errors. CAUGHT_ERROR is then the error message, or NULL.
// A failed call does not free its allocations, because the process is short-lived.
#define TRY void *ctx = d->ctx; if (!SAVE_CONTEXT(fz_push_try(ctx))) if (fz_do_try(ctx))
#define CAUGHT_ERROR (fz_do_catch(ctx) ? fz_convert_error(ctx, NULL) : NULL)

static const matrix identity = {1, 0, 0, 1, 0, 0};

// drawing_state is the state of the device callbacks in render.c while a page is rendered.
typedef struct {
	device_prefix original_device; // a copy of the draw device with its original callbacks
	void *original_decoder;        // see decode_image
	void *default_spaces;          // the page's replacements for the device color spaces
	rect output_box;               // the bounds of the bitmap
	int has_other_color_model;     // whether the page has begun a soft mask, or a group that is not RGB
	int group_depth;
	enum { PAGE_GROUP_NONE, PAGE_GROUP_EXPECTED, PAGE_GROUP_OMITTED } page_group;
} drawing_state;

struct mu_document {
	uintptr_t go_handle;
	void *ctx, *doc, *page;
	drawing_state drawing;
	int needs_page_group; // see begin_group in render.c
	int64_t size;
	unsigned char buffer[16 << 10];
};

static inline mu_document *get_document(void *ctx) { return fz_user_context(ctx); }

// configure_colors makes the color conversions of ctx faster to set up.
void configure_colors(void *ctx);

// scale_image returns a new reference to an image that replaces image on device. If that is a scaled copy,
// it aligns transform with the pixels of device. p applies to a conversion of the colors.
image_object *scale_image(void *ctx, device_prefix *device, image_object *image, matrix *transform, color_params p);

// run_page sends the content of page to device, and then closes and frees device.
static inline void run_page(void *ctx, void *page, void *device, matrix transform) {
	fz_run_page(ctx, page, device, transform, NULL);
	fz_close_device(ctx, device);
	fz_drop_device(ctx, device);
}
