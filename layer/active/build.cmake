include(active/instrument/StructureSizes.cmake)
