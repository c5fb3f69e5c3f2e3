// In a file that is compiled for several types, NAME(f) is f with this compilation's SUFFIX.
#define JOIN(name, suffix) name##_##suffix
#define NAME_WITH(name, suffix) JOIN(name, suffix)
#define NAME(name) NAME_WITH(name, SUFFIX)
