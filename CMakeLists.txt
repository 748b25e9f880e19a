cmake_minimum_required(VERSION 3.28)

project(CTASeg)

set(EXTENSION_HOMEPAGE "https://example.org/CTASeg")
set(EXTENSION_CONTRIBUTORS "The CTASeg contributors")
set(EXTENSION_DESCRIPTION "Segments coronary trees and aortic dissections in CT angiograms, for review, rating, correction and export. For research use; not a medical device.")
set(EXTENSION_ICONURL "${EXTENSION_HOMEPAGE}/raw/main/Resources/Icons/CTASeg.png")
set(EXTENSION_SCREENSHOTURLS "${EXTENSION_HOMEPAGE}/raw/main/docs/images/review.jpg")
set(EXTENSION_DEPENDS "NA")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

foreach(folder Slicer_QTSCRIPTEDMODULES_LIB_DIR Slicer_INSTALL_QTSCRIPTEDMODULES_LIB_DIR)
  if(NOT DEFINED ${folder}) # Slicer's build sets both; a stand-in for it need not
    set(${folder} qt-scripted-modules)
  endif()
endforeach()

# A scripted module: its entry file, its own package and its icon.
macro(ctaseg_add_module name)
  file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
  slicerMacroBuildScriptedModule(
    NAME ${name}
    SCRIPTS ${scripts}
    RESOURCES Resources/Icons/${name}.svg
    WITH_GENERIC_TESTS
    )
endmacro()

add_subdirectory(CoronarySeg)
add_subdirectory(TBADSeg)

# What both modules need goes beside them, where Slicer finds it: the shared code, the engine with its
# weights, the simulator for the example scans, and the list of the worker's packages.
set(shared_folders CTASegCommon ctaseg training/ctaseg_training Resources)
set(shared_files pyproject.toml LICENSE)
install(
  DIRECTORY ${shared_folders}
  DESTINATION ${Slicer_INSTALL_QTSCRIPTEDMODULES_LIB_DIR}
  COMPONENT RuntimeLibraries
  PATTERN __pycache__ EXCLUDE
  )
install(FILES ${shared_files} DESTINATION ${Slicer_INSTALL_QTSCRIPTEDMODULES_LIB_DIR} COMPONENT RuntimeLibraries)

# The same for the build tree, from which Slicer's launcher and CTest load the modules.
set(built ${CMAKE_BINARY_DIR}/${Slicer_QTSCRIPTEDMODULES_LIB_DIR})
set(copying COMMAND ${CMAKE_COMMAND} -E make_directory ${built})
foreach(folder ${shared_folders})
  cmake_path(GET folder FILENAME name)
  list(APPEND copying COMMAND ${CMAKE_COMMAND} -E copy_directory_if_different ${folder} ${built}/${name})
endforeach()
add_custom_target(
  CopyCTASegSharedFiles ALL
  ${copying}
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${shared_files} ${built}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  )

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
