// Scales the large images of a page to their size in the output, so that MuPDF only copies their pixels.
//
// MuPDF's own scaling takes several times as long, and it holds a scan in memory at up to four times the output's pixel count.

#include <math.h>

#include "fitz.h"
#include "resample.h"

typedef struct { int x0, y0, x1, y1; } pixel_rect;
typedef struct { // the leading fields of fz_pixmap
	storable header;
	int x, y, width, height;
	unsigned char channel_count, spot_count, has_alpha, flags;
	ptrdiff_t stride;
	void *separations;
	int resolution[2];
	void *space;
	unsigned char *samples;
} pixmap_prefix;
struct image_object {
	key_storable header;
	int width, height;
	uint8_t channel_count, bit_depth;
	unsigned is_stencil : 1, interpolates : 1, has_color_key : 1, has_decode_array : 1, other_flags : 5;
	uint8_t orientation;
	void *mask;
	int resolution[2];
	colorspace_prefix *space;
	void *drop, *decode, *get_digest, *get_size;
	int color_key[64];
	float decode_array[64];
};
typedef struct { // fz_compressed_buffer
	int refs;
	struct {
		int type;
		union { struct { int columns, colors, predictor, bit_depth; } flate; int fax[8]; void *jbig2_globals; } options;
	} params;
	void *data;
} compressed_buffer;
typedef pixmap_prefix *image_decoder(void *ctx, image_object *image, pixel_rect *area, int width, int height, int *halving_count);
enum { FZ_IMAGE_RAW = 1, FZ_IMAGE_FLATE = 3, FZ_IMAGE_BROTLI = 6, FZ_IMAGE_JBIG2 = 9, FZ_DEVFLAG_GRIDFIT_AS_TILED = 4096, FZ_ERROR_SYSTEM = 2 };

rect fz_device_current_scissor(void *ctx, void *device);
rect fz_intersect_rect(rect a, rect b);
rect fz_transform_rect(rect r, matrix m);
matrix fz_gridfit_matrix(int as_tiled, matrix m);
compressed_buffer *fz_compressed_image_buffer(void *ctx, image_object *image);
stream *fz_open_image_decomp_stream_from_buffer(void *ctx, compressed_buffer *buffer, int *halving_count);
stream *fz_open_buffer(void *ctx, void *data);
stream *fz_open_flated(void *ctx, stream *input, int window_bits);
stream *fz_open_predict(void *ctx, stream *input, int predictor, int columns, int colors, int bit_depth);
size_t fz_skip(void *ctx, stream *s, size_t size);
size_t fz_read(void *ctx, stream *s, unsigned char *data, size_t size);
pixmap_prefix *fz_get_pixmap_from_image(void *ctx, image_object *image, const pixel_rect *area, matrix *m, int *width, int *height);
pixmap_prefix *fz_new_pixmap(void *ctx, void *space, int width, int height, void *separations, int has_alpha);
pixmap_prefix *fz_convert_pixmap(void *ctx, pixmap_prefix *source, void *space, void *proof, void *defaults, color_params p, int keep_alpha);
void fz_decode_tile(void *ctx, pixmap_prefix *pixmap, const float *decode_array);
image_object *fz_new_image_from_pixmap(void *ctx, pixmap_prefix *pixmap, void *mask);
image_object *fz_keep_image(void *ctx, image_object *image);
void *fz_device_gray(void *ctx);
void *fz_new_indexed_colorspace(void *ctx, void *base, int max_index, unsigned char *palette);
void fz_drop_colorspace(void *ctx, void *space);
void *fz_malloc(void *ctx, size_t size);
void fz_free(void *ctx, void *memory);
void fz_warn(void *ctx, const char *format, ...);
void fz_throw(void *ctx, int code, const char *format, ...);

// MIN_PIXEL_COUNT is the size of an image, in the file or in the output, from which scaling takes a noticeable time.
enum { MIN_PIXEL_COUNT = 1 << 18 };

// resample_to_pixmap returns source as a new pixmap of width by height pixels in space.
static pixmap_prefix *resample_to_pixmap(void *ctx, row_source *source, void *space, int has_alpha, int width, int height) {
	pixmap_prefix *pixmap = fz_new_pixmap(ctx, space, width, height, NULL, has_alpha);
	if (!resample_image(source, pixmap->samples, width, height))
		fz_throw(ctx, FZ_ERROR_SYSTEM, "out of memory");
	return pixmap;
}

typedef struct {
	row_source source;
	pixmap_prefix *pixmap;
} pixmap_source;

static const uint8_t *get_pixmap_row(row_source *source, int y) {
	pixmap_prefix *pixmap = ((pixmap_source *)source)->pixmap;
	return pixmap->samples + y * pixmap->stride;
}

// stream_source decompresses an image with 1 or 8 bits per sample, one row at a time.
typedef struct {
	row_source source;
	void *ctx;
	stream *input;
	int read_count, is_bilevel;
	size_t row_size;
	uint8_t *row;
} stream_source;

// expand_bits replaces the first size bytes of row with one byte for each of their bits, 0 or 255.
static void expand_bits(uint8_t *row, size_t size) {
	while (size-- > 0) {
		uint64_t bytes = (row[size] * 0x8040201008040201 >> 7 & 0x0101010101010101) * 255;
		memcpy(row + size * 8, &bytes, sizeof bytes);
	}
}

static const uint8_t *get_stream_row(row_source *source, int y) {
	stream_source *s = (stream_source *)source;
	for (; s->read_count <= y; s->read_count++) {
		size_t size = fz_read(s->ctx, s->input, s->row, s->row_size);
		if (size < s->row_size) {
			fz_warn(s->ctx, "padding truncated image");
			memset(s->row + size, 0, s->row_size - size);
		}
		if (s->is_bilevel)
			expand_bits(s->row, s->row_size);
	}
	return s->row;
}

// open_image_stream returns the decompressed content of buffer.
// It reads zlib data as raw deflate data, which saves the checksum: MuPDF computes that, and then ignores a mismatch.
static stream *open_image_stream(void *ctx, compressed_buffer *buffer) {
	if (buffer->params.type != FZ_IMAGE_FLATE)
		return fz_open_image_decomp_stream_from_buffer(ctx, buffer, NULL);
	enum { ZLIB_HEADER_SIZE = 2, RAW_WINDOW_BITS = -15 };
	stream *compressed = fz_open_buffer(ctx, buffer->data);
	fz_skip(ctx, compressed, ZLIB_HEADER_SIZE);
	stream *inflated = fz_open_flated(ctx, compressed, RAW_WINDOW_BITS);
	fz_drop_stream(ctx, compressed);
	__auto_type options = buffer->params.options.flate;
	if (options.predictor <= 1)
		return inflated;
	stream *predicted = fz_open_predict(ctx, inflated, options.predictor, options.columns, options.colors, options.bit_depth);
	fz_drop_stream(ctx, inflated);
	return predicted;
}

// can_stream_image reports whether a stream_source can read image. It excludes JPEG, which decodes faster at a reduced size.
static int can_stream_image(void *ctx, image_object *image) {
	compressed_buffer *buffer = fz_compressed_image_buffer(ctx, image);
	int type = buffer ? buffer->params.type : 0;
	return ((type >= FZ_IMAGE_RAW && type <= FZ_IMAGE_BROTLI) || type == FZ_IMAGE_JBIG2) &&
		(image->bit_depth == 1 || image->bit_depth == 8) && !image->has_color_key &&
		(image->space ? image->space->type <= FZ_COLORSPACE_CMYK : image->channel_count == 1);
}

// decode_reduced_image is an image_decoder for a whole image for which can_stream_image is true. It halves the size of image
// *halving_count times. It replaces MuPDF's decoder for one call, so that MuPDF caches the result.
static pixmap_prefix *decode_reduced_image(void *ctx, image_object *image, pixel_rect *area, int width, int height, int *halving_count) {
	image_decoder *original_decoder = image->decode = get_document(ctx)->drawing.original_decoder;
	if (*halving_count == 0)
		return original_decoder(ctx, image, area, width, height, halving_count);
	stream_source s = {{image->width, image->height, image->channel_count, get_stream_row}, ctx, .is_bilevel = image->bit_depth == 1};
	s.row_size = ((size_t)image->width * image->channel_count * image->bit_depth + 7) / 8;
	s.row = fz_malloc(ctx, s.row_size * 8 / image->bit_depth);
	s.input = open_image_stream(ctx, fz_compressed_image_buffer(ctx, image));
	width = ((image->width - 1) >> *halving_count) + 1;
	height = ((image->height - 1) >> *halving_count) + 1;
	*halving_count = 0;
	pixmap_prefix *pixmap = resample_to_pixmap(ctx, &s.source, image->space, !image->space, width, height);
	fz_drop_stream(ctx, s.input);
	fz_free(ctx, s.row);
	if (image->is_stencil) // A stencil paints its zero bits.
		fz_decode_tile(ctx, pixmap, (float[]){1, 0});
	if (image->has_decode_array)
		fz_decode_tile(ctx, pixmap, image->decode_array);
	return pixmap;
}

static pixmap_prefix *convert_to_rgb(void *ctx, pixmap_prefix *pixmap, color_params p) {
	pixmap_prefix *converted = fz_convert_pixmap(ctx, pixmap, fz_device_rgb(ctx), NULL, get_document(ctx)->drawing.default_spaces, p, 1);
	fz_drop_pixmap(ctx, pixmap);
	return converted;
}

// convert_palette replaces the palette of image with its RGB equivalent if it is CMYK. MuPDF would convert each pixel.
static void convert_palette(void *ctx, image_object *image, color_params p) {
	colorspace_prefix *space = image->space;
	if (!space || space->type != FZ_COLORSPACE_INDEXED || space->indexed.base->type != FZ_COLORSPACE_CMYK)
		return;
	int count = space->indexed.max_index + 1;
	pixmap_prefix *colors = fz_new_pixmap_with_data(ctx, space->indexed.base, count, 1, NULL, 0, count * 4, space->indexed.palette);
	colors = convert_to_rgb(ctx, colors, p);
	unsigned char *palette = memcpy(fz_malloc(ctx, count * 3), colors->samples, count * 3);
	fz_drop_pixmap(ctx, colors);
	image->space = fz_new_indexed_colorspace(ctx, fz_device_rgb(ctx), count - 1, palette);
	fz_drop_colorspace(ctx, space);
}

// decode_image returns the pixels of image, halved in size as often as the result has at least width by height pixels.
static pixmap_prefix *decode_image(void *ctx, image_object *image, int width, int height) {
	void *decoder = image->decode;
	if (can_stream_image(ctx, image)) {
		get_document(ctx)->drawing.original_decoder = decoder;
		image->decode = decode_reduced_image;
	}
	// MuPDF adds a margin of 2 pixels, which would prevent the last halving of a 300 dpi scan at 150 dpi.
	pixmap_prefix *pixmap = fz_get_pixmap_from_image(ctx, image, NULL, &(matrix){width - 2, 0, 0, height - 2, 0, 0}, NULL, NULL);
	image->decode = decoder;
	return pixmap;
}

// should_scale_image reports whether scale_image is faster than MuPDF for image at an output size of width by height pixels,
// of which the part visible_box is not clipped.
static int should_scale_image(const drawing_state *drawing, const image_object *image, float width, float height, rect visible_box) {
	float area = width * height;
	float visible_area = fmaxf(0, visible_box.x1 - visible_box.x0) * fmaxf(0, visible_box.y1 - visible_box.y0);
	if (!(width > 2 && height > 2 && visible_area >= area / 2)) // MuPDF decodes and scales only the visible part.
		return 0;
	if (width <= image->width && height <= image->height)
		return (int64_t)image->width * image->height >= MIN_PIXEL_COUNT;
	// Beyond twice the size, MuPDF repeats pixels instead of interpolating, which keeps a barcode sharp.
	int is_interpolated = width <= 2.0f * image->width && height <= 2.0f * image->height;
	// With another color model, the colors are converted after enlarging. Only CMYK is fast enough for that.
	int is_cmyk = image->space && image->space->type == FZ_COLORSPACE_CMYK;
	return area >= MIN_PIXEL_COUNT && is_interpolated && (is_cmyk || !drawing->has_other_color_model);
}

image_object *scale_image(void *ctx, device_prefix *device, image_object *image, matrix *transform, color_params p) {
	drawing_state *drawing = &get_document(ctx)->drawing;
	matrix m = fz_gridfit_matrix(device->flags & FZ_DEVFLAG_GRIDFIT_AS_TILED, *transform);
	int is_axis_aligned = (m.b == 0 && m.c == 0) || (m.a == 0 && m.d == 0);
	float width = fabsf(m.a + m.b), height = fabsf(m.c + m.d);
	rect clip_box = fz_intersect_rect(drawing->output_box, fz_device_current_scissor(ctx, device));
	rect visible_box = fz_intersect_rect(clip_box, fz_transform_rect((rect){0, 0, 1, 1}, m));
	if (!is_axis_aligned || !should_scale_image(drawing, image, width, height, visible_box))
		return fz_keep_image(ctx, image);
	if (!drawing->has_other_color_model)
		convert_palette(ctx, image, p);
	pixmap_prefix *pixmap = decode_image(ctx, image, width, height);
	// Colors are converted at the smaller size. MuPDF converts a reduced image, and paints DeviceGray without a conversion.
	int is_enlarged = width * height > (float)pixmap->width * pixmap->height;
	int needs_conversion = pixmap->space && pixmap->space != fz_device_gray(ctx) && pixmap->space != fz_device_rgb(ctx);
	if (is_enlarged && needs_conversion && !drawing->has_other_color_model)
		pixmap = convert_to_rgb(ctx, pixmap, p);
	if ((pixmap->width != width || pixmap->height != height) && pixmap->channel_count <= MAX_CHANNELS) {
		pixmap_source s = {{pixmap->width, pixmap->height, pixmap->channel_count, get_pixmap_row}, pixmap};
		pixmap = resample_to_pixmap(ctx, &s.source, pixmap->space, pixmap->has_alpha, width, height);
		fz_drop_pixmap(ctx, s.pixmap);
	}
	image = fz_new_image_from_pixmap(ctx, pixmap, NULL);
	fz_drop_pixmap(ctx, pixmap);
	*transform = m;
	return image;
}
