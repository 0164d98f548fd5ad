#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <utility>
#include <vector>

namespace pomona {

// A value in a Python pickle. Where Python would import a name or call it, this only takes a note,
// so nothing in a pickle can ever run.
struct PickleValue {
  enum class Kind : uint8_t {
    kNone,
    kInteger,  // booleans too
    kFloat,
    kText,        // bytes too
    kCollection,  // a tuple, list, set or dict
    kGlobal,      // `text` is "module\nname"
    kObject,      // the result of calling `callee` with `arguments`
    kPersistent,  // data outside the pickle, identified by `arguments`
  };

  Kind kind = Kind::kNone;
  int64_t integer = 0;
  double real = 0;
  std::string_view text;
  std::vector<const PickleValue*> items;
  std::vector<std::pair<const PickleValue*, const PickleValue*>> entries;
  const PickleValue* callee = nullptr;
  const PickleValue* arguments = nullptr;
  const PickleValue* state = nullptr;  // an object's attributes

  // A dict's entry or an object's attribute; None if there is no such thing.
  const PickleValue& Get(std::string_view key) const;
  // An item, or one of an object's arguments; None if there is no such thing.
  const PickleValue& At(size_t index) const;
  // The name, without its module, of a global or of an object's callee.
  std::string_view ClassName() const;
  bool IsNone() const { return kind == Kind::kNone; }
};

// Reads the opcodes that torch.save writes (protocol 2). Values point into `bytes`.
class Pickle {
 public:
  explicit Pickle(std::string_view bytes);

  const PickleValue& Root() const { return *root_; }

 private:
  std::deque<PickleValue> values_;
  const PickleValue* root_;
};

}  // namespace pomona
