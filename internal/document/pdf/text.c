// A MuPDF device that collects the glyphs and the simple shapes of a page into arrays. It decodes no images.

#include <math.h>

#include "fitz.h"
#include "text.h"

typedef struct { // fz_device
	int refs, hints, flags;
	void *close, *drop, *fill_path, *stroke_path, *clip_path, *clip_stroke_path;
	void *fill_text, *stroke_text, *clip_text, *clip_stroke_text, *ignore_text;
	void *fill_shade, *fill_image, *fill_image_mask, *clip_image_mask, *pop_clip;
	void *begin_mask, *end_mask, *begin_group, *end_group, *begin_tile, *end_tile, *render_flags, *set_default_colorspaces;
	void *begin_layer, *end_layer, *begin_structure, *end_structure, *begin_metatext, *end_metatext;
	rect type3_box;
	int container_count, container_capacity;
	void *containers, *passthrough;
} base_device;
typedef struct { void *move, *line, *curve, *close, *optional[4]; } path_walker; // fz_path_walker
enum { FZ_DONT_DECODE_IMAGES = 4, FZ_METATEXT_ACTUALTEXT = 0 };

void *fz_new_device_of_size(void *ctx, int size);
rect fz_device_current_scissor(void *ctx, void *device);
void fz_run_page_contents(void *ctx, void *page, void *device, matrix transform, void *cookie);
void fz_walk_path(void *ctx, const void *path, const path_walker *walker, void *user);
matrix fz_concat(matrix left, matrix right);
rect fz_transform_rect(rect box, matrix transform);
rect fz_intersect_rect(rect a, rect b);
int fz_colorspace_n(void *ctx, void *space);
void *fz_realloc(void *ctx, void *pointer, size_t size);
char *fz_strdup(void *ctx, const char *text);
void *pdf_page_from_fz_page(void *ctx, void *page);

// MAX_RULE_WIDTH is the largest thickness of a filled rectangle that is a rule. MAX_SYMBOL_SIZE is that of a checkbox.
#define MAX_RULE_WIDTH 3.0f
#define MAX_SYMBOL_SIZE 20.0f
// A page with MAX_SCAN_GLYPHS or more glyphs is not a scan. One with fewer than MAX_STAMP_GLYPHS is also checked for inline images.
#define MAX_SCAN_GLYPHS 400
#define MAX_STAMP_GLYPHS 60

typedef struct {
	base_device base;
	mu_content *content;
	rect page_box;
	int metatext_depth, replacement_depth; // replacement_depth is the metatext_depth of the open ActualText, or 0
	font_prefix *type3_font;
	float type3_scale;
} text_device;

void *mu_append(void *ctx, mu_array *array, int count, int item_size) {
	if (count > array->capacity - array->count) {
		size_t capacity = 2 * ((size_t)array->count + count) + 1024;
		// A request that no allocator can satisfy makes MuPDF throw its out-of-memory error.
		array->items = fz_realloc(ctx, array->items, capacity > INT32_MAX ? SIZE_MAX : capacity * item_size);
		array->capacity = capacity;
	}
	array->count += count;
	return (char *)array->items + (size_t)(array->count - count) * item_size;
}

static rect get_visible_box(void *ctx, text_device *device) {
	return fz_intersect_rect(device->page_box, fz_device_current_scissor(ctx, device));
}

// get_em_scale returns the em size of font in text space. A Type 3 font can use any unit, so its size is estimated from its widths.
static float get_em_scale(void *ctx, text_device *device, font_prefix *font) {
	if (font->face)
		return 1;
	if (font != device->type3_font) {
		float total = 0;
		int count = 0;
		for (int glyph = 0; glyph < 256; glyph++) {
			float advance = fz_advance_glyph(ctx, font, glyph, 0);
			total += advance;
			count += advance > 0;
		}
		float mean = count ? total / count : 1;
		device->type3_font = font;
		device->type3_scale = mean > 2 || (mean > 0 && mean < 0.1f) ? 2 * mean : 1;
	}
	return device->type3_scale;
}

// add_text adds the glyphs of text that are not entirely outside the page or the clip box.
static void add_text(void *ctx, text_device *device, text_object *text, matrix m, int is_invisible) {
	rect visible = get_visible_box(ctx, device);
	for (text_span *span = text->head; span; span = span->next) {
		matrix t = fz_concat(span->transform, m);
		float width = sqrtf(t.a * t.a + t.b * t.b);
		float height = fabsf(t.a * t.d - t.b * t.c) / width;
		float size = height * get_em_scale(ctx, device, span->font);
		if (!(size > 0) || !isfinite(size))
			continue;
		if (span->font->face)
			span->font->use_glyph_boxes = 0; // Otherwise the interpreter loads the outline of each glyph to compute its bounds.
		short angle = lroundf(atan2f(t.b, t.a) * 57.29578f);
		int is_visible = 0;
		mu_array *glyphs = &device->content->glyphs;
		mu_glyph *next = mu_append(ctx, glyphs, span->len, sizeof *next);
		for (text_item *item = span->items; item < span->items + span->len; item++) {
			float x = item->x * m.a + item->y * m.c + m.e;
			float y = item->x * m.b + item->y * m.d + m.f;
			if (item->glyph >= 0) {
				float center_x = x + (t.a * fabsf(item->advance) + t.c * 0.6f) / 2;
				float center_y = y + (t.b * fabsf(item->advance) + t.d * 0.6f) / 2;
				float margin = size * 0.4f;
				is_visible = center_x > visible.x0 - margin && center_x < visible.x1 + margin &&
					center_y > visible.y0 - margin && center_y < visible.y1 + margin;
			}
			if (is_visible)
				*next++ = (mu_glyph){
					x, y, fabsf(item->advance) * (span->vertical ? height : width), size, item->character,
					angle, span->vertical, is_invisible, item->glyph < 0};
		}
		glyphs->count = next - (mu_glyph *)glyphs->items;
	}
}

static void fill_text(void *ctx, text_device *device, text_object *text, matrix m, void *space,
	const float *color, float alpha, color_params p) {
	add_text(ctx, device, text, m, alpha == 0);
}

static void stroke_text(void *ctx, text_device *device, text_object *text, void *pen, matrix m, void *space,
	const float *color, float alpha, color_params p) {
	add_text(ctx, device, text, m, alpha == 0);
}

static void clip_text(void *ctx, text_device *device, text_object *text, matrix m, rect box) { add_text(ctx, device, text, m, 0); }

static void clip_stroke_text(void *ctx, text_device *device, text_object *text, void *pen, matrix m, rect box) {
	add_text(ctx, device, text, m, 0);
}

static void ignore_text(void *ctx, text_device *device, text_object *text, matrix m) { add_text(ctx, device, text, m, 1); }

static void begin_metatext(void *ctx, text_device *device, int kind, const char *text) {
	device->metatext_depth++;
	if (kind != FZ_METATEXT_ACTUALTEXT || device->replacement_depth)
		return;
	int start = device->content->glyphs.count;
	mu_replacement replacement = {start, start, fz_strdup(ctx, text ? text : "")};
	*(mu_replacement *)mu_append(ctx, &device->content->replacements, 1, sizeof replacement) = replacement;
	device->replacement_depth = device->metatext_depth;
}

static void end_metatext(void *ctx, text_device *device) {
	mu_array *replacements = &device->content->replacements;
	if (device->replacement_depth && device->replacement_depth == device->metatext_depth) {
		((mu_replacement *)replacements->items)[replacements->count - 1].end = device->content->glyphs.count;
		device->replacement_depth = 0;
	}
	device->metatext_depth -= device->metatext_depth > 0;
}

// path_state is the state of add_path within one subpath.
typedef struct {
	mu_array *shapes;
	matrix transform;
	rect visible, box;
	int is_stroke, is_white;
	float start_x, start_y, x, y;
	int straight_count, diagonal_count, curve_count;
} path_state;

static void add_shape(void *ctx, path_state *s, rect box, int kind) {
	box = fz_intersect_rect(box, s->visible);
	if (box.x0 <= box.x1 && box.y0 <= box.y1)
		*(mu_shape *)mu_append(ctx, s->shapes, 1, sizeof(mu_shape)) =
			(mu_shape){{box.x0, box.y0, box.x1, box.y1}, kind, s->curve_count && !s->straight_count};
}

static void end_subpath(void *ctx, path_state *s) {
	float width = s->box.x1 - s->box.x0;
	float height = s->box.y1 - s->box.y0;
	float shorter = width < height ? width : height;
	float longer = width < height ? height : width;
	if (s->straight_count + s->diagonal_count + s->curve_count == 0)
		return;
	if (!s->is_stroke && shorter <= MAX_RULE_WIDTH && !s->curve_count)
		add_shape(ctx, s, s->box, MU_RULE);
	else if (longer <= MAX_SYMBOL_SIZE && shorter > 1.5f && s->diagonal_count)
		add_shape(ctx, s, s->box, MU_MARK);
	else if (longer <= MAX_SYMBOL_SIZE && shorter > 1.5f && (s->is_stroke || !s->is_white))
		add_shape(ctx, s, s->box, s->is_stroke ? MU_OUTLINE : MU_FILL);
	s->straight_count = s->diagonal_count = s->curve_count = 0;
}

// set_point makes x, y the current point, and returns the bounds of the segment from the previous point.
static rect set_point(path_state *s, float x, float y) {
	rect segment = {x < s->x ? x : s->x, y < s->y ? y : s->y, x < s->x ? s->x : x, y < s->y ? s->y : y};
	s->x = x;
	s->y = y;
	s->box = (rect){x < s->box.x0 ? x : s->box.x0, y < s->box.y0 ? y : s->box.y0, x > s->box.x1 ? x : s->box.x1, y > s->box.y1 ? y : s->box.y1};
	return segment;
}

static void add_segment(void *ctx, path_state *s, float x, float y) {
	rect segment = set_point(s, x, y);
	int is_horizontal = segment.y1 - segment.y0 < 0.5f;
	int is_vertical = segment.x1 - segment.x0 < 0.5f;
	s->diagonal_count += !is_horizontal && !is_vertical;
	s->straight_count += is_horizontal != is_vertical;
	if (s->is_stroke && is_horizontal != is_vertical)
		add_shape(ctx, s, segment, MU_RULE);
}

#define TRANSFORM_X(s, x, y) ((x) * (s)->transform.a + (y) * (s)->transform.c + (s)->transform.e)
#define TRANSFORM_Y(s, x, y) ((x) * (s)->transform.b + (y) * (s)->transform.d + (s)->transform.f)

static void move_to(void *ctx, path_state *s, float x, float y) {
	end_subpath(ctx, s);
	s->start_x = s->x = TRANSFORM_X(s, x, y);
	s->start_y = s->y = TRANSFORM_Y(s, x, y);
	s->box = (rect){s->x, s->y, s->x, s->y};
}

static void line_to(void *ctx, path_state *s, float x, float y) { add_segment(ctx, s, TRANSFORM_X(s, x, y), TRANSFORM_Y(s, x, y)); }

static void curve_to(void *ctx, path_state *s, float x1, float y1, float x2, float y2, float x, float y) {
	set_point(s, TRANSFORM_X(s, x, y), TRANSFORM_Y(s, x, y));
	s->curve_count++;
}

static void close_path(void *ctx, path_state *s) { add_segment(ctx, s, s->start_x, s->start_y); }

static void add_path(void *ctx, text_device *device, const void *path, matrix m, int is_stroke, int is_white) {
	static const path_walker walker = {move_to, line_to, curve_to, close_path};
	path_state state = {&device->content->shapes, m, get_visible_box(ctx, device), .is_stroke = is_stroke, .is_white = is_white};
	fz_walk_path(ctx, path, &walker, &state);
	end_subpath(ctx, &state);
}

static void fill_path(void *ctx, text_device *device, const void *path, int is_even_odd, matrix m, void *space,
	const float *color, float alpha, color_params p) {
	int component_count = space ? fz_colorspace_n(ctx, space) : 0;
	int is_white = 1;
	for (int i = 0; i < component_count; i++)
		is_white &= component_count == 4 ? color[i] < 0.05f : color[i] > 0.95f;
	if (alpha > 0)
		add_path(ctx, device, path, m, 0, is_white);
}

static void stroke_path(void *ctx, text_device *device, const void *path, void *pen, matrix m, void *space,
	const float *color, float alpha, color_params p) {
	if (alpha > 0)
		add_path(ctx, device, path, m, 1, 0);
}

// skip_tile reports a pattern cell as cached, so that the interpreter does not run it.
static int skip_tile(void *ctx, void *device, rect area, rect view, float x_step, float y_step, matrix m, int id, int doc_id) { return 1; }

static void fill_image(void *ctx, text_device *device, void *image, matrix m, float alpha, color_params p) {
	rect box = fz_intersect_rect(fz_transform_rect((rect){0, 0, 1, 1}, m), get_visible_box(ctx, device));
	if (box.x0 < box.x1 && box.y0 < box.y1)
		device->content->image_area += (box.x1 - box.x0) * (box.y1 - box.y0);
}

static void fill_image_mask(void *ctx, text_device *device, void *image, matrix m, void *space,
	const float *color, float alpha, color_params p) {
	fill_image(ctx, device, image, m, alpha, p);
}

// has_image reports whether resources or one of its forms contains an image.
static int has_image(void *ctx, void *resources, int *remaining_visits) {
	void *objects = pdf_dict_getp(ctx, resources, "XObject");
	for (int i = 0; i < pdf_dict_len(ctx, objects) && --*remaining_visits > 0; i++) {
		void *object = pdf_dict_get_val(ctx, objects, i);
		if (pdf_dict_getp(ctx, object, "Width") || has_image(ctx, pdf_dict_getp(ctx, object, "Resources"), remaining_visits))
			return 1;
	}
	return 0;
}

static text_device *new_device(void *ctx, void *page, mu_content *content) {
	text_device *device = fz_new_device_of_size(ctx, sizeof *device);
	device->content = content;
	device->page_box = fz_bound_page(ctx, page);
	device->base.begin_tile = skip_tile;
	return device;
}

// measure_images sets content->image_area. It runs the page a second time, because MuPDF reads the data of each image for it.
static void measure_images(void *ctx, void *page, mu_content *content) {
	text_device *device = new_device(ctx, page, content);
	device->base.fill_image = fill_image;
	device->base.fill_image_mask = fill_image_mask;
	run_page(ctx, page, device, identity);
}

const char *mu_read_content(mu_document *d, int index, mu_content *content) {
	TRY {
		text_device *device = new_device(ctx, d->page, content);
		memcpy(&content->box, &device->page_box, sizeof content->box);
		device->base.hints = FZ_DONT_DECODE_IMAGES;
		device->base.fill_path = fill_path;
		device->base.stroke_path = stroke_path;
		device->base.fill_text = fill_text;
		device->base.stroke_text = stroke_text;
		device->base.clip_text = clip_text;
		device->base.clip_stroke_text = clip_stroke_text;
		device->base.ignore_text = ignore_text;
		device->base.begin_metatext = begin_metatext;
		device->base.end_metatext = end_metatext;
		fz_run_page_contents(ctx, d->page, device, identity, NULL);
		void *page = pdf_page_from_fz_page(ctx, d->page);
		mu_read_annotations(ctx, page, device, content);
		fz_close_device(ctx, device);
		fz_drop_device(ctx, device);
		int remaining_visits = 256;
		if (content->glyphs.count < MAX_STAMP_GLYPHS ||
			(content->glyphs.count < MAX_SCAN_GLYPHS && has_image(ctx, pdf_page_resources(ctx, page), &remaining_visits)))
			measure_images(ctx, d->page, content);
		if (index == 0)
			mu_read_catalog(ctx, d->doc, content);
	}
	return CAUGHT_ERROR;
}

void mu_free_content(mu_content *content) {
	for (int i = 0; i < content->replacements.count; i++)
		free(((mu_replacement *)content->replacements.items)[i].text);
	free(content->glyphs.items);
	free(content->replacements.items);
	free(content->shapes.items);
	free(content->annotations.items);
	free(content->xfa_data.items);
}
