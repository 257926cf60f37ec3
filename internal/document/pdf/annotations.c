// Reads the content that is outside the content stream of a page: annotations, form fields, embedded files and XFA data.

#include "fitz.h"
#include "text.h"

void *pdf_first_annot(void *ctx, void *page);
void *pdf_next_annot(void *ctx, void *annotation);
void *pdf_first_widget(void *ctx, void *page);
void *pdf_next_widget(void *ctx, void *widget);
void *pdf_annot_obj(void *ctx, void *annotation);
void pdf_run_annot(void *ctx, void *annotation, void *device, matrix transform, void *cookie);
void pdf_page_transform(void *ctx, void *page, rect *box, matrix *transform);
void *pdf_dict_getp_inheritable(void *ctx, void *dict, const char *path);
const char *pdf_to_text_string(void *ctx, void *object);
float pdf_to_real(void *ctx, void *object);
rect pdf_to_rect(void *ctx, void *array);
int pdf_is_stream(void *ctx, void *object);
void *pdf_new_name(void *ctx, const char *name);
void pdf_drop_obj(void *ctx, void *object);
void *pdf_load_name_tree(void *ctx, void *doc, void *name);
void *pdf_load_stream(void *ctx, void *object);
size_t fz_buffer_storage(void *ctx, void *buffer, unsigned char **data);
void fz_drop_buffer(void *ctx, void *buffer);
rect fz_transform_rect(rect box, matrix transform);
rect fz_union_rect(rect a, rect b);

typedef struct link_prefix { int refs; struct link_prefix *next; rect box; char *uri; } link_prefix; // the leading fields of fz_link
link_prefix *fz_load_links(void *ctx, void *page);
void fz_drop_link(void *ctx, link_prefix *link);

// These are the flags of annotations and fields in the PDF specification.
enum { HIDDEN_FLAGS = 1 << 1 | 1 << 5, PASSWORD_FLAG = 1 << 13, RADIO_FLAG = 1 << 15, PUSH_BUTTON_FLAG = 1 << 16 };

static const char *get_text(void *ctx, void *dict, const char *path) { return pdf_to_text_string(ctx, pdf_dict_getp(ctx, dict, path)); }

static int is_name(void *ctx, void *object, const char *name) { return !strcmp(pdf_to_name(ctx, object), name); }

static int is_hidden(void *ctx, void *object) { return pdf_to_int(ctx, pdf_dict_getp(ctx, object, "F")) & HIDDEN_FLAGS; }

static void add_annotation(void *ctx, mu_content *content, mu_annotation annotation, rect box) {
	annotation.box = (mu_box){box.x0, box.y0, box.x1, box.y1};
	*(mu_annotation *)mu_append(ctx, &content->annotations, 1, sizeof annotation) = annotation;
}

static rect get_box(void *ctx, void *object, matrix transform) {
	return fz_transform_rect(pdf_to_rect(ctx, pdf_dict_getp(ctx, object, "Rect")), transform);
}

static void add_attachment(void *ctx, mu_content *content, void *file) {
	const char *name = get_text(ctx, file, "UF");
	add_annotation(ctx, content, (mu_annotation){.kind = MU_ATTACHMENT, .text = *name ? name : get_text(ctx, file, "F")}, (rect){0});
}

// add_quads adds annotation once for each quadrilateral of object, or once with its rectangle if it has none.
static void add_quads(void *ctx, mu_content *content, mu_annotation annotation, void *object, matrix transform) {
	void *points = pdf_dict_getp(ctx, object, "QuadPoints");
	for (int i = 0; i + 8 <= pdf_array_len(ctx, points); i += 8) {
		rect box = {1, 1, -1, -1}; // fz_union_rect ignores an invalid rectangle.
		for (int j = i; j < i + 8; j += 2) {
			float x = pdf_to_real(ctx, pdf_array_get(ctx, points, j));
			float y = pdf_to_real(ctx, pdf_array_get(ctx, points, j + 1));
			box = fz_union_rect(box, (rect){x, y, x, y});
		}
		add_annotation(ctx, content, annotation, fz_transform_rect(box, transform));
		annotation.is_continuation = 1;
	}
	if (!annotation.is_continuation)
		add_annotation(ctx, content, annotation, get_box(ctx, object, transform));
}

// add_comment adds the annotation object. It returns 0 if the appearance of object may contain other text.
static int add_comment(void *ctx, mu_content *content, void *object, matrix transform) {
	void *type = pdf_dict_getp(ctx, object, "Subtype");
	mu_annotation annotation = {.kind = MU_COMMENT, .text = get_text(ctx, object, "Contents"), .label = get_text(ctx, object, "T")};
	if (is_name(ctx, type, "Popup"))
		return 1;
	if (is_name(ctx, type, "FileAttachment"))
		add_attachment(ctx, content, pdf_dict_getp(ctx, object, "FS"));
	if (is_name(ctx, type, "FreeText") && *annotation.text)
		annotation = (mu_annotation){.kind = MU_FIELD, .text = annotation.text};
	else if (is_name(ctx, type, "StrikeOut"))
		annotation.kind = MU_DELETION;
	else if (is_name(ctx, type, "Highlight") || is_name(ctx, type, "Underline") || is_name(ctx, type, "Squiggly"))
		annotation.kind = MU_MARKUP;
	if (!*annotation.text)
		annotation.text = get_text(ctx, object, "RC"); // Rich text, which Go converts.
	add_quads(ctx, content, annotation, object, transform);
	return annotation.kind == MU_FIELD ||
		!(is_name(ctx, type, "FreeText") || is_name(ctx, type, "Stamp") || is_name(ctx, type, "Watermark"));
}

// get_option_label returns the text that the choice field shows for its export value.
static const char *get_option_label(void *ctx, void *field, const char *value) {
	void *options = pdf_dict_getp_inheritable(ctx, field, "Opt");
	for (int i = 0; i < pdf_array_len(ctx, options); i++) {
		void *option = pdf_array_get(ctx, options, i);
		if (pdf_array_len(ctx, option) == 2 && !strcmp(pdf_to_text_string(ctx, pdf_array_get(ctx, option, 0)), value))
			return pdf_to_text_string(ctx, pdf_array_get(ctx, option, 1));
	}
	return value;
}

// add_field adds the value of field. It returns 0 if field has none, and its appearance may contain text.
static int add_field(void *ctx, mu_content *content, void *field, matrix transform) {
	void *type = pdf_dict_getp_inheritable(ctx, field, "FT");
	void *values = pdf_dict_getp_inheritable(ctx, field, "V");
	int flags = pdf_field_flags(ctx, field);
	rect box = get_box(ctx, field, transform);
	mu_annotation annotation = {.kind = MU_FIELD, .label = pdf_to_text_string(ctx, pdf_dict_getp_inheritable(ctx, field, "TU"))};
	if (!*annotation.label)
		annotation.label = pdf_to_text_string(ctx, pdf_dict_getp_inheritable(ctx, field, "T"));
	if (is_name(ctx, type, "Tx") && flags & PASSWORD_FLAG)
		return 1; // A viewer masks the value.
	if (is_name(ctx, type, "Sig") || (is_name(ctx, type, "Btn") && flags & PUSH_BUTTON_FLAG))
		return 0;
	if (is_name(ctx, type, "Btn")) {
		void *state = pdf_dict_getp(ctx, field, "AS");
		const char *value = state ? pdf_to_name(ctx, state) : pdf_field_value(ctx, field);
		annotation.kind = flags & RADIO_FLAG ? MU_RADIO_BUTTON : MU_CHECKBOX;
		annotation.is_checked = *value && strcmp(value, "Off");
		// The buttons of a group share one value. The selected button has an appearance with that name.
		if (!state && flags & RADIO_FLAG)
			annotation.is_checked &= pdf_dict_getp(ctx, pdf_dict_getp(ctx, field, "AP/N"), value) != NULL;
		add_annotation(ctx, content, annotation, box);
		return 1;
	}
	int count = pdf_array_len(ctx, values);
	for (int i = 0; i < (count ? count : 1); i++) {
		const char *value = count ? pdf_to_text_string(ctx, pdf_array_get(ctx, values, i)) : pdf_field_value(ctx, field);
		if (!*value)
			return i;
		annotation.text = get_option_label(ctx, field, value);
		add_annotation(ctx, content, annotation, box);
		annotation.is_continuation = 1;
	}
	return 1;
}

void mu_read_annotations(void *ctx, void *page, void *device, mu_content *content) {
	rect box;
	matrix transform;
	pdf_page_transform(ctx, page, &box, &transform);
	for (void *annotation = pdf_first_annot(ctx, page); annotation; annotation = pdf_next_annot(ctx, annotation)) {
		void *object = pdf_annot_obj(ctx, annotation);
		if (!is_hidden(ctx, object) && !add_comment(ctx, content, object, transform))
			pdf_run_annot(ctx, annotation, device, identity, NULL);
	}
	for (void *widget = pdf_first_widget(ctx, page); widget; widget = pdf_next_widget(ctx, widget)) {
		void *object = pdf_annot_obj(ctx, widget);
		if (!is_hidden(ctx, object) && !add_field(ctx, content, object, transform))
			pdf_run_annot(ctx, widget, device, identity, NULL);
	}
	link_prefix *links = fz_load_links(ctx, page);
	for (link_prefix *link = links; link; link = link->next)
		if (link->uri && *link->uri != '#') // A fragment is a destination in this document.
			add_annotation(ctx, content, (mu_annotation){.kind = MU_LINK, .text = link->uri}, link->box);
	fz_drop_link(ctx, links); // The page retains its own reference.
}

// add_xfa_data copies the stream that contains the values of the form xfa, which is a stream or an array of names and streams.
static void add_xfa_data(void *ctx, void *xfa, mu_content *content) {
	void *data = xfa;
	for (int i = 0; i + 1 < pdf_array_len(ctx, xfa); i += 2)
		if (!strcmp(pdf_to_text_string(ctx, pdf_array_get(ctx, xfa, i)), "datasets"))
			data = pdf_array_get(ctx, xfa, i + 1);
	if (!pdf_is_stream(ctx, data))
		return;
	void *buffer = pdf_load_stream(ctx, data);
	unsigned char *bytes;
	size_t size = fz_buffer_storage(ctx, buffer, &bytes);
	if (size > 0 && size < INT32_MAX)
		memcpy(mu_append(ctx, &content->xfa_data, size, 1), bytes, size);
	fz_drop_buffer(ctx, buffer);
}

void mu_read_catalog(void *ctx, void *doc, mu_content *content) {
	void *root = pdf_dict_getp(ctx, pdf_trailer(ctx, doc), "Root");
	content->is_portfolio = pdf_dict_getp(ctx, root, "Collection") != NULL;
	void *files = pdf_load_name_tree(ctx, doc, pdf_new_name(ctx, "EmbeddedFiles")); // A standard name is not allocated.
	for (int i = 0; i < pdf_dict_len(ctx, files); i++)
		add_attachment(ctx, content, pdf_dict_get_val(ctx, files, i));
	pdf_drop_obj(ctx, files);
	// A static XFA form also has ordinary pages and fields, which contain the same values.
	void *xfa = pdf_dict_getp(ctx, root, "AcroForm/XFA");
	content->is_xfa_form = xfa &&
		(pdf_to_bool(ctx, pdf_dict_getp(ctx, root, "NeedsRendering")) || !pdf_array_len(ctx, pdf_dict_getp(ctx, root, "AcroForm/Fields")));
	if (content->is_xfa_form)
		add_xfa_data(ctx, xfa, content);
}
