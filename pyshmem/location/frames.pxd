cpdef object user_site(frame=*)
