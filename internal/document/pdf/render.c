// Renders a page into the caller's buffer, through a draw device whose callbacks are wrapped.

#include "fitz.h"

enum { FZ_BLEND_MULTIPLY = 1 };

int pdf_page_has_transparency(void *ctx, void *page);
void fz_drop_image(void *ctx, image_object *image);

static int has_missing_glyphs(text_object *text) {
	for (text_span *s = text->head; s; s = s->next)
		for (int i = 0; i < s->len; i++)
			if (s->items[i].glyph == 0)
				return 1;
	return 0;
}

// apply_fallback_fonts changes each item of text that has no glyph to the font from goFindFallbackFont, and returns text.
// MuPDF does not apply fallback fonts to individual characters of a PDF font.
static text_object *apply_fallback_fonts(void *ctx, text_object *text) {
	if (!has_missing_glyphs(text))
		return text;
	text_object *rebuilt = fz_new_text(ctx);
	text_object original = *text;
	for (text_span *s = text->head; s; s = s->next) {
		if (s->font->substitute)
			s->font->use_glyph_boxes = 0; // Otherwise a pattern or mask would cover only the boxes of the missing glyphs.
		// The later characters of a ligature have the glyph -1 and the position of the first character.
		float advance = 0;
		for (text_item *item = s->items; item < s->items + s->len; item++) {
			void *fallback = NULL;
			if (item->glyph >= 0)
				advance = 0;
			if (item->glyph == 0 || advance > 0)
				fallback = goFindFallbackFont(get_document(ctx)->go_handle, s->font->name,
					(mu_font *)s->font, item->character, s->font->serif);
			int glyph = fallback ? fz_encode_character(ctx, fallback, item->character) : item->glyph;
			matrix transform = s->transform;
			transform.e = item->x + advance * transform.a;
			transform.f = item->y + advance * transform.b;
			fz_show_glyph(ctx, rebuilt, fallback ? fallback : s->font, transform, glyph, item->character,
				s->vertical, s->level, s->direction, s->language);
			advance += fallback ? fz_advance_glyph(ctx, fallback, glyph, 0) : 0;
		}
	}
	// Swap the span lists, so that fz_drop_text frees the original spans.
	text->head = rebuilt->head;
	text->tail = rebuilt->tail;
	rebuilt->head = original.head;
	rebuilt->tail = original.tail;
	fz_drop_text(ctx, rebuilt);
	return text;
}

// The next four functions wrap the text callbacks of the draw device with apply_fallback_fonts.

static void fill_text(void *ctx, void *device, text_object *text, matrix m, void *space,
	const float *color, float alpha, color_params p) {
	get_document(ctx)->drawing.original_device.fill(ctx, device, apply_fallback_fonts(ctx, text), m, space, color, alpha, p);
}

static void stroke_text(void *ctx, void *device, text_object *text, void *pen, matrix m, void *space,
	const float *color, float alpha, color_params p) {
	get_document(ctx)->drawing.original_device.stroke(ctx, device, apply_fallback_fonts(ctx, text), pen, m, space, color, alpha, p);
}

static void clip_text(void *ctx, void *device, text_object *text, matrix m, rect box) {
	get_document(ctx)->drawing.original_device.clip(ctx, device, apply_fallback_fonts(ctx, text), m, box);
}

static void clip_stroke_text(void *ctx, void *device, text_object *text, void *pen, matrix m, rect box) {
	get_document(ctx)->drawing.original_device.clip_stroke(ctx, device, apply_fallback_fonts(ctx, text), pen, m, box);
}

// The next two functions wrap the image callbacks with scale_image.

static void fill_image(void *ctx, void *device, image_object *image, matrix m, float alpha, color_params p) {
	image_object *scaled = scale_image(ctx, device, image, &m, p);
	get_document(ctx)->drawing.original_device.fill_image(ctx, device, scaled, m, alpha, p);
	fz_drop_image(ctx, scaled);
}

static void fill_stencil(void *ctx, void *device, image_object *image, matrix m, void *space, const float *color, float alpha, color_params p) {
	image_object *scaled = scale_image(ctx, device, image, &m, p);
	get_document(ctx)->drawing.original_device.fill_stencil(ctx, device, scaled, m, space, color, alpha, p);
	fz_drop_image(ctx, scaled);
}

static void set_default_spaces(void *ctx, void *device, void *spaces) {
	drawing_state *drawing = &get_document(ctx)->drawing;
	drawing->default_spaces = spaces; // The device retains spaces.
	drawing->original_device.set_default_spaces(ctx, device, spaces);
}

static void begin_mask(void *ctx, void *device, rect box, int is_luminosity, void *space, const float *backdrop, color_params p) {
	drawing_state *drawing = &get_document(ctx)->drawing;
	drawing->has_other_color_model = 1;
	drawing->original_device.begin_mask(ctx, device, box, is_luminosity, space, backdrop, p);
}

// begin_group begins a transparency group, unless that is the RGB group of the whole page, which costs a second bitmap.
// With the blend modes Normal and Multiply, painting directly on white has the same result. Another mode sets needs_page_group.
static void begin_group(void *ctx, void *device, rect box, void *space, int is_isolated, int is_knockout, int blend_mode, float alpha) {
	mu_document *d = get_document(ctx);
	drawing_state *drawing = &d->drawing;
	int is_rgb = !space || ((colorspace_prefix *)space)->type == FZ_COLORSPACE_RGB;
	drawing->has_other_color_model |= !is_rgb;
	if (drawing->page_group == PAGE_GROUP_EXPECTED) {
		drawing->page_group = is_rgb ? PAGE_GROUP_OMITTED : PAGE_GROUP_NONE;
		if (is_rgb)
			return;
	}
	d->needs_page_group |= drawing->page_group == PAGE_GROUP_OMITTED && blend_mode > FZ_BLEND_MULTIPLY;
	drawing->group_depth++;
	drawing->original_device.begin_group(ctx, device, box, space, is_isolated, is_knockout, blend_mode, alpha);
}

static void end_group(void *ctx, void *device) {
	drawing_state *drawing = &get_document(ctx)->drawing;
	if (drawing->group_depth == 0 && drawing->page_group == PAGE_GROUP_OMITTED) {
		drawing->page_group = PAGE_GROUP_NONE;
		return;
	}
	drawing->group_depth--;
	drawing->original_device.end_group(ctx, device);
}

// declares_other_blend_mode reports whether the resources of page have a blend mode other than Normal and Multiply.
// It does not search nested objects. begin_group detects those, at the cost of drawing the page again.
static int declares_other_blend_mode(void *ctx, void *page) {
	void *states = pdf_dict_getp(ctx, pdf_page_resources(ctx, page), "ExtGState");
	for (int i = 0; i < pdf_dict_len(ctx, states); i++) {
		const char *mode = pdf_to_name(ctx, pdf_dict_getp(ctx, pdf_dict_get_val(ctx, states, i), "BM"));
		if (*mode && strcmp(mode, "Normal") != 0 && strcmp(mode, "Multiply") != 0)
			return 1;
	}
	return 0;
}

// draw_page fills rgb with white, and draws the loaded page of d on it with transform.
static void draw_page(mu_document *d, unsigned char *rgb, int width, int height, matrix transform) {
	void *ctx = d->ctx;
	void *pixmap = fz_new_pixmap_with_data(ctx, fz_device_rgb(ctx), width, height, NULL, 0, width * 3, rgb);
	memset(rgb, 0xFF, (size_t)width * height * 3);
	device_prefix *device = fz_new_draw_device(ctx, identity, pixmap);
	d->drawing = (drawing_state){.original_device = *device, .output_box = {0, 0, width, height}};
	if (!d->needs_page_group && pdf_page_has_transparency(ctx, d->page) && !declares_other_blend_mode(ctx, d->page))
		d->drawing.page_group = PAGE_GROUP_EXPECTED;
	device->fill = fill_text;
	device->stroke = stroke_text;
	device->clip = clip_text;
	device->clip_stroke = clip_stroke_text;
	device->fill_image = fill_image;
	device->fill_stencil = fill_stencil;
	device->set_default_spaces = set_default_spaces;
	device->begin_mask = begin_mask;
	device->begin_group = begin_group;
	device->end_group = end_group;
	run_page(ctx, d->page, device, transform);
	fz_drop_pixmap(ctx, pixmap);
}

const char *mu_render_page(mu_document *d, unsigned char *rgb, int width, int height, mu_region region) {
	TRY {
		rect box = fz_bound_page(ctx, d->page);
		float page_width = box.x1 - box.x0;
		float page_height = box.y1 - box.y0;
		box.x0 += region.left * page_width;
		box.y0 += region.top * page_height;
		box.x1 = box.x0 + region.width * page_width;
		box.y1 = box.y0 + region.height * page_height;
		float scale_x = width / (box.x1 - box.x0);
		float scale_y = height / (box.y1 - box.y0);
		matrix transform = {scale_x, 0, 0, scale_y, -box.x0 * scale_x, -box.y0 * scale_y};
		int had_page_group = d->needs_page_group;
		draw_page(d, rgb, width, height, transform);
		if (d->needs_page_group != had_page_group) // This happens at most once for each document.
			draw_page(d, rgb, width, height, transform);
	}
	return CAUGHT_ERROR;
}
