#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connectors/bytes/text_stream.h"
#include "connectors/formats/registry/formats.h"
#include "connectors/formats/text/chunk.h"
#include "connectors/portion.h"

namespace tenon::io {

/// Cuts one file or pipe into chunks, having first detected its encoding and its layout. What is
/// detected rests on a sample of a fixed size, whatever the size of the chunks.
class ChunkReader {
 public:
  /// `options` and `declared` (null to infer the columns) must outlive the reader.
  ChunkReader(std::unique_ptr<ByteStream> bytes, const std::string& path,
              const TextOptions& options, const Schema* declared);

  /// Without this, a chunk is as large as the sample.
  void limit_chunks(Portion portion) { portion_ = std::move(portion); }
  /// Makes `take_sample` possible.
  void keep_sample(bool keeps) { keeps_sample_ = keeps; }
  /// Takes the layout that an earlier reading of the same bytes found.
  void assume(std::shared_ptr<const Layout> layout) { known_ = std::move(layout); }
  /// Lets the file do without a header, if the one that it replaces had one.
  void succeed(std::string earlier_header) { earlier_header_ = std::move(earlier_header); }
  /// Moves to `mark`. Throws error[checkpoint] if the file is not the one that was marked.
  void resume(const Mark& mark);
  void rename(const std::string& path) { mark_.path = path; }

  /// Null at the end, or if no whole record is ready.
  std::shared_ptr<Chunk> next();
  /// The first chunk, as it would have been without a limit; null if it was so, or was taken.
  std::shared_ptr<const Chunk> take_sample() { return std::move(sample_); }
  /// Ends the reading, and gives the half-written record, if there is one.
  std::shared_ptr<Chunk> abandon();
  /// Takes a file that could grow to have ended, unless its compression shows that it has not.
  void end_here() { ended_ = ended_ || !text_.is_inside_frame(); }

  bool finished() const { return finished_; }
  /// Null until it is detected, and for an empty file.
  const std::shared_ptr<const Layout>& layout() const { return layout_; }
  /// Whether the last chunk was the file's first.
  bool gave_first_chunk() const { return chunks_ == 1 && !resumed_; }
  /// How many bytes it has taken from its stream that may hold a record, and are in no chunk yet.
  size_t held_bytes() const;
  /// Whether those bytes are a record that lacks only its line end, and that cannot go on.
  bool holds_whole_record() const;
  /// The place after the last chunk.
  Mark mark() const;
  std::string describe() const;

 private:
  std::string_view pending() const { return {buffer_.data() + begin_, size_}; }
  size_t frame(size_t chunk_bytes);
  void pass_line_feed();
  void copy_sample();
  void rest();
  bool read_more();
  std::shared_ptr<const Layout> find_layout();
  bool begin();
  std::shared_ptr<const Layout> sniff(std::string_view text, bool paused);
  std::shared_ptr<const Layout> sniff_alone(const Sample& sample) const;
  void warn_of_code_page() const;
  void note_opening(uint64_t first_record);
  void note_passing(std::string_view text);
  void drop(size_t count);
  void move_to(const Mark& mark);
  std::shared_ptr<Chunk> cut(size_t size);
  void check_record_size(size_t size) const;

  TextStream text_;
  const TextOptions& options_;
  const Schema* declared_;
  /// Null until the text shows it.
  const Format* format_;
  Portion portion_;

  /// The pending text lies from `begin_` on. The framer may see the first `window_` bytes of it.
  Buffer buffer_;
  size_t begin_ = 0;
  size_t size_ = 0;
  size_t window_ = 0;
  bool ended_ = false;
  bool finished_ = false;
  /// How much text the last attempt at a layout had.
  size_t sniffed_ = 0;

  std::shared_ptr<const Layout> known_;
  std::shared_ptr<const Layout> layout_;
  std::unique_ptr<Framer> framer_;
  std::string earlier_header_;
  bool keeps_sample_ = false;
  std::shared_ptr<const Chunk> sample_;

  /// The place of the first pending byte.
  Mark mark_;
  std::string head_;
  bool after_carriage_return_ = false;
  bool resumed_ = false;
  size_t chunks_ = 0;
};

/// Throws error[checkpoint]: `PATH was CHANGE since the checkpoint`.
[[noreturn]] void throw_input_changed(std::string_view path, std::string_view change);

}  // namespace tenon::io
