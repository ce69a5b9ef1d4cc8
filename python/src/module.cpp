// The compiled part of the package, and what the script that writes its classes needs to know.
#include "held.hpp"
#include "syncless/registry/detail/doc_comments.hpp"

PYBIND11_MODULE(_core, module) {
  namespace detail = syncless::detail;
  using detail::DocComments;
  using detail::DocumentedOption;
  syncless::python::bind_metrics(module);
  syncless::python::bind_tools(module);

  module.def("metric_names", syncless::metric_names)
      .def("wrapper_names", syncless::wrapper_names)
      .def("task_forms", detail::task_forms);
  pybind11::class_<detail::Declaration>(module, "Declaration")
      .def_readonly("code", &detail::Declaration::code)
      .def_readonly("paragraphs", &detail::Declaration::paragraphs);
  pybind11::class_<DocumentedOption>(module, "DocumentedOption")
      .def_readonly("name", &DocumentedOption::name)
      .def_readonly("type", &DocumentedOption::type)
      .def_readonly("default", &DocumentedOption::default_value)
      .def_readonly("paragraphs", &DocumentedOption::paragraphs)
      .def_readonly("choices", &DocumentedOption::choices);
  pybind11::class_<DocComments>(module, "DocComments")
      .def(pybind11::init<std::string_view>())
      .def("lines_of", &DocComments::lines_of)
      .def("options_of", &DocComments::options_of);
}
