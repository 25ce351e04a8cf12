"""The experiments of Aldarmini and Nafea: do impacts foretell what removing a column does?"""
