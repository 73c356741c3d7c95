// The members of std::allocator<char> and <wchar_t> that C++20 added and libstdc++ only inlines.
//
// Its headers promise that the library has them, and it does not. That goes unnoticed until older
// versions of clang hand their addresses to the hooks of -finstrument-functions, and the link
// fails. No standard header is included, so that the names are free.

namespace std {

using Size = decltype(sizeof 0);

template <typename T>
struct __attribute__((visibility("hidden"))) allocator {
  T* allocate(Size count) { return static_cast<T*>(::operator new(count * sizeof(T))); }
  void deallocate(T* block, Size /*count*/) { ::operator delete(block); }
};

template struct allocator<char>;
template struct allocator<wchar_t>;

}  // namespace std
