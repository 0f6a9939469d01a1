# An ordinary Makefile. For the tuned kernel: make NVCC="ptxlive build -f tune.steps nvcc"
NVCC ?= nvcc
NVCCFLAGS ?= -arch=sm_90
vpath %.cu ..

gather: main.o gather.o
	$(NVCC) $(NVCCFLAGS) $^ -o $@

%.o: %.cu tune.steps
	$(NVCC) $(NVCCFLAGS) -c $< -o $@
