// Gives Python the headline cases, their inputs, and the ways that are written in C++.
#include "module.hpp"

void bind_headline(pybind11::module_& module) {
  pybind11::class_<Way>(module, "Way")
      .def_readonly("name", &Way::name)
      .def_readonly("update", &Way::update)
      .def_readonly("results", &Way::results);
  pybind11::class_<Case>(module, "Case")
      .def_readonly("label", &Case::label)
      .def_readonly("kind", &Case::kind)
      .def_readonly("members", &Case::members)
      .def_readonly("make_inputs", &Case::make_inputs)
      .def_readonly("small", &Case::small)
      .def_readonly("large", &Case::large)
      .def_readonly("tolerance", &Case::tolerance)
      .def("with_syncless", with_syncless)
      .def("with_aten", with_aten)
      .def("with_item", with_item)
      .def("results_of_totals", results_of_totals);
  module.def("headline_cases", headline_cases);
  module.def("make_pairs", make_pairs).def("make_logits", make_logits);
  module.def("make_tokens", make_tokens).def("make_trials", make_trials);
}
