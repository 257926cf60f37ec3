// Opens a document, and loads its pages and fonts.

#include <pthread.h>

#include "fitz.h"

// library_mutex guards the global state of the JPEG 2000 decoder and the text shaper. Documents share no other state.
static pthread_mutex_t library_mutex = PTHREAD_MUTEX_INITIALIZER;
static void acquire_lock(void *user, int lock_id) { if (lock_id == FZ_LOCK_FREETYPE) pthread_mutex_lock(&library_mutex); }
static void release_lock(void *user, int lock_id) { if (lock_id == FZ_LOCK_FREETYPE) pthread_mutex_unlock(&library_mutex); }

static void handle_error(void *d, const char *message) { goCountError(((mu_document *)d)->go_handle); }
static void handle_warning(void *d, const char *message) { goHandleWarning(((mu_document *)d)->go_handle, (char *)message); }

static void *new_font(void *ctx, const char *name, mu_face face) {
	return face.data ? fz_new_font_from_memory(ctx, name, face.data, face.size, face.index, 0) : NULL;
}

// load_named_font is the callback for a non-embedded font that MuPDF does not identify as CJK.
static void *load_named_font(void *ctx, const char *name, int bold, int italic, int exact) {
	return new_font(ctx, name, goLoadSubstituteFont(get_document(ctx)->go_handle, (char *)name, -1, 0));
}

// load_cjk_font is the callback for a non-embedded CJK font. If none is installed it returns Helvetica,
// because with any font the text can be extracted and fallback fonts can be applied.
static void *load_cjk_font(void *ctx, const char *name, int script, int serif) {
	mu_face face = goLoadSubstituteFont(get_document(ctx)->go_handle, (char *)name, script, serif);
	if (!face.data)
		face.data = fz_lookup_base14_font(ctx, "Helvetica", &face.size);
	return new_font(ctx, name, face);
}

mu_document *mu_new_document(uintptr_t go_handle) {
	static const locks lock_callbacks = {NULL, acquire_lock, release_lock};
	mu_document *d = calloc(1, sizeof *d);
	if (!d)
		return NULL;
	d->ctx = fz_new_context_imp(NULL, &lock_callbacks, CACHE_BYTES, MUPDF_VERSION);
	if (!d->ctx)
		return NULL;
	d->go_handle = go_handle;
	fz_set_user_context(d->ctx, d);
	// Level 6 is 64 samples per pixel: four times as many as Poppler uses, and a quarter of MuPDF's default.
	fz_set_graphics_aa_level(d->ctx, 6);
	fz_set_error_callback(d->ctx, handle_error, d);
	fz_set_warning_callback(d->ctx, handle_warning, d);
	fz_install_load_system_font_funcs(d->ctx, load_named_font, load_cjk_font, NULL);
	configure_colors(d->ctx);
	return d;
}

// fill_stream_buffer refills the buffer of s, and returns its first byte or -1 at the end of the file.
static int fill_stream_buffer(void *ctx, stream *s, size_t size_hint) {
	mu_document *d = s->state;
	int n = goReadInput(d->buffer, sizeof d->buffer, s->pos);
	s->rp = d->buffer;
	s->wp = d->buffer + n;
	s->pos += n;
	return n ? *s->rp++ : -1;
}

// seek_stream moves s to offset. It retains the buffer if offset is inside it.
static void seek_stream(void *ctx, stream *s, int64_t offset, int whence) {
	mu_document *d = s->state;
	int64_t start = s->pos - (s->wp ? s->wp - d->buffer : 0);
	offset += whence == 2 ? d->size : 0; // MuPDF converts every offset except one from the end (SEEK_END) to an absolute offset.
	if (offset >= start && offset < s->pos) {
		s->rp = d->buffer + (offset - start);
	} else {
		s->pos = offset < 0 ? 0 : offset;
		s->rp = s->wp = d->buffer;
	}
}

// repair_page_counts sets Count in node and its descendants to the actual number of pages, and returns that number.
// MuPDF would omit the pages beyond a Count that is too low. For a node that is its own ancestor it returns -1,
// and the reference to that node becomes one missing page.
static int repair_page_counts(void *ctx, void *node, int depth, int *remaining_visits) {
	void *kids = pdf_dict_getp(ctx, node, "Kids");
	if (!kids)
		return 1;
	if (pdf_mark_obj(ctx, node))
		return -1;
	int count = 0;
	for (int i = 0; i < pdf_array_len(ctx, kids) && depth < 64 && --*remaining_visits > 0; i++) {
		int pages = repair_page_counts(ctx, pdf_array_get(ctx, kids, i), depth + 1, remaining_visits);
		if (pages < 0)
			pdf_array_put(ctx, kids, i, NULL);
		count += abs(pages);
	}
	pdf_unmark_obj(ctx, node);
	if (count != pdf_to_int(ctx, pdf_dict_getp(ctx, node, "Count")))
		pdf_dict_puts_drop(ctx, node, "Count", pdf_new_int(ctx, count));
	return count;
}

// unlock_document reports whether password decrypts doc. It also tries the raw UTF-8 bytes of password, which many programs
// use for non-Latin passwords in RC4 and AES-128 files. MuPDF converts the password for such a file to PDFDocEncoding,
// so it must receive the characters that convert to those bytes.
static int unlock_document(void *ctx, void *doc, const char *password) {
	char transcoded[128 * 3 + 1], *end = transcoded; // No cipher uses more than 128 bytes.
	for (int i = 0; i < 128 && password[i]; i++)
		end += fz_runetochar(end, fz_unicode_from_pdf_doc_encoding[(unsigned char)password[i]]);
	*end = 0;
	return fz_authenticate_password(ctx, doc, password) || fz_authenticate_password(ctx, doc, transcoded);
}

const char *mu_open_document(mu_document *d, const char *password, int64_t size, mu_document_info *info) {
	TRY {
		int remaining_visits = 1000000;
		stream *file = fz_new_stream(ctx, d, fill_stream_buffer, NULL);
		d->size = size;
		file->seek = seek_stream;
		d->doc = pdf_open_document_with_stream(ctx, file);
		fz_drop_stream(ctx, file);
		info->is_locked = fz_needs_password(ctx, d->doc) && !unlock_document(ctx, d->doc, password);
		if (!info->is_locked) {
			repair_page_counts(ctx, pdf_dict_getp(ctx, pdf_trailer(ctx, d->doc), "Root/Pages"), 0, &remaining_visits);
			info->page_count = fz_count_pages(ctx, d->doc);
		}
		info->encryption_version = pdf_to_int(ctx, pdf_dict_getp(ctx, pdf_trailer(ctx, d->doc), "Encrypt/V"));
		info->is_repaired = pdf_was_repaired(ctx, d->doc);
	}
	return CAUGHT_ERROR;
}

// make_rich_text_fields_multiline sets the multiline flag of each text field in annotations that MuPDF lays out as rich text.
// MuPDF renders single-line rich text below the box of its field.
static void make_rich_text_fields_multiline(void *ctx, mu_document *d, void *annotations) {
	int needs_appearances = pdf_to_bool(ctx, pdf_dict_getp(ctx, pdf_trailer(ctx, d->doc), "Root/AcroForm/NeedAppearances"));
	for (int i = 0; i < pdf_array_len(ctx, annotations); i++) {
		void *field = pdf_array_get(ctx, annotations, i);
		if (pdf_field_type(ctx, field) == PDF_WIDGET_TYPE_TEXT && (needs_appearances || !pdf_dict_getp(ctx, field, "AP/N")) &&
			(goRecordRichTextValue(d->go_handle, (char *)pdf_field_value(ctx, field)) ||
				pdf_dict_getp(ctx, field, "DS") || pdf_dict_getp(ctx, field, "RV")))
			pdf_dict_puts_drop(ctx, field, "Ff", pdf_new_int(ctx, pdf_field_flags(ctx, field) | PDF_TX_FIELD_IS_MULTILINE));
	}
}

const char *mu_load_page(mu_document *d, int index, float *width, float *height) {
	TRY {
		fz_drop_page(ctx, d->page);
		d->page = NULL;
		fz_flush_warnings(ctx); // Otherwise MuPDF suppresses a warning that repeats the previous page's last warning.
		void *object = pdf_lookup_page_obj(ctx, d->doc, index);
		if (!pdf_dict_getp(ctx, object, "Type") && !pdf_dict_getp(ctx, object, "Contents"))
			goCountError(d->go_handle); // MuPDF would treat any invalid object as an empty page.
		make_rich_text_fields_multiline(ctx, d, pdf_dict_getp(ctx, object, "Annots"));
		d->page = fz_load_page(ctx, d->doc, index);
		rect box = fz_bound_page(ctx, d->page);
		*width = box.x1 - box.x0;
		*height = box.y1 - box.y0;
	}
	return CAUGHT_ERROR;
}

mu_font *mu_new_font(mu_document *d, mu_face face) {
	void *volatile font = NULL;
	TRY font = new_font(ctx, NULL, face);
	return CAUGHT_ERROR ? NULL : font;
}

void mu_drop_font(mu_document *d, mu_font *font) { fz_drop_font(d->ctx, font); }

int mu_has_glyph(mu_document *d, mu_font *font, int character) {
	volatile int glyph = 0;
	TRY glyph = font ? fz_encode_character(ctx, font, character) : 0;
	return !CAUGHT_ERROR && glyph > 0;
}
